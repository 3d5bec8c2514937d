package io.rrdma.project;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class PackageCycleTest {
  private static final Pattern NOT_CODE =
      Pattern.compile(
          "(?s)/\\*.*?\\*/|//[^\\n]*|\"\"\".*?\"\"\"|'\\\\?.'|\"(?:[^\"\\\\]++|\\\\.)*+\"");
  private static final Pattern PACKAGE = Pattern.compile("(?m)^package ([\\w.]+);");
  private static final Pattern TYPE = Pattern.compile("(io\\.rrdma(?:\\.[a-z]\\w*)+)\\.[A-Z*]");

  /** For each package, the packages that it uses, each with a file that does. */
  private final Map<String, Map<String, String>> uses = new TreeMap<>();

  @Test
  void thePackagesOfAllModulesFormNoCycle() throws IOException {
    for (Path file : Checkout.files(".java")) {
      if (file.toString().contains("/src/main/")) {
        read(file.getFileName().toString(), Files.readString(file));
      }
    }
    assertTrue(uses.get("io.rrdma.cli.console").containsKey("io.rrdma.verbs"));
    assertEquals(List.of(), cycle());
  }

  @Test
  void aCycleIsFoundInCodeButNotInComments() {
    read("A.java", "package io.rrdma.a;\nimport io.rrdma.b.B;");
    read("B.java", "package io.rrdma.b;\n/** {@link io.rrdma.a.A} */");
    assertEquals(List.of(), cycle());
    read("C.java", "package io.rrdma.b;\nclass C extends io.rrdma.a.A {}");
    assertEquals(List.of("io.rrdma.a (A.java)", "io.rrdma.b (C.java)", "io.rrdma.a"), cycle());
  }

  private void read(String file, String source) {
    String code = NOT_CODE.matcher(source).replaceAll("");
    Matcher name = PACKAGE.matcher(code);
    if (name.find()) {
      Map<String, String> used = uses.computeIfAbsent(name.group(1), _ -> new TreeMap<>());
      TYPE.matcher(code).results().forEach(type -> used.putIfAbsent(type.group(1), file));
      used.remove(name.group(1));
    }
  }

  private List<String> cycle() {
    Set<String> clear = new HashSet<>();
    for (String start : uses.keySet()) {
      List<String> cycle = cycleFrom(start, new ArrayList<>(), clear);
      if (!cycle.isEmpty()) {
        return cycle;
      }
    }
    return List.of();
  }

  private List<String> cycleFrom(String name, List<String> path, Set<String> clear) {
    boolean seen = path.contains(name);
    path.add(name);
    if (seen) {
      List<String> cycle = new ArrayList<>();
      for (int i = path.indexOf(name); i < path.size() - 1; i++) {
        cycle.add(path.get(i) + " (" + uses.get(path.get(i)).get(path.get(i + 1)) + ")");
      }
      cycle.add(name);
      return cycle;
    }
    if (clear.add(name)) {
      for (String next : uses.getOrDefault(name, Map.of()).keySet()) {
        List<String> cycle = cycleFrom(next, path, clear);
        if (!cycle.isEmpty()) {
          return cycle;
        }
      }
    }
    path.removeLast();
    return List.of();
  }
}
