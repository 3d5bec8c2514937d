package io.rrdma.reactor;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps {@code docs/operations.md} true. */
@Tag("host")
class OperationsPageTest {
  private static final Path ROOT = Path.of(System.getProperty("rrdma.test.root", ".."));
  private static final Pattern SETTING = Pattern.compile("(?m)^\\| `(\\w+)` \\| (.+?) \\|");
  private static final Pattern TEST = Pattern.compile("`(\\w+(?:Test|Check))(?:\\.(\\w+))?`");

  private final String page = Files.readString(ROOT.resolve("docs/operations.md"));

  OperationsPageTest() throws IOException {}

  @Test
  void everySettingIsListedWithItsDefault() {
    assertListed("rrdma.server.", EndpointSettings.SERVER);
    assertListed("rrdma.client.", EndpointSettings.CLIENT);
    assertListed("rrdma.transport.", Transport.settings());
  }

  @Test
  void everyCounterIsListed() {
    Stream.concat(Stream.of(CallCounter.values()), Stream.of(Counter.values()))
        .forEach(counter -> assertTrue(page.contains("`" + counter + "`"), counter.toString()));
  }

  @Test
  void everyTestThatItNamesExists() throws IOException {
    List<Path> sources;
    try (Stream<Path> files =
        Files.find(ROOT, 12, (path, _) -> path.toString().matches(".*/src/test/.*\\.java"))) {
      sources = files.toList();
    }
    List<MatchResult> named = TEST.matcher(page).results().toList();
    assertTrue(named.size() >= 7);
    for (MatchResult test : named) {
      boolean found = false;
      for (Path source : sources) {
        found |=
            source.endsWith(test.group(1) + ".java")
                && (test.group(2) == null
                    || Files.readString(source).contains("void " + test.group(2) + "("));
      }
      assertTrue(found, test.group());
    }
  }

  private void assertListed(String prefix, List<Setting<?>> settings) {
    String section = page.split(Pattern.quote("### `" + prefix + "`"), 2)[1].split("\n#", 2)[0];
    Map<String, String> listed =
        SETTING.matcher(section).results().collect(toMap(row -> row.group(1), row -> row.group(2)));
    assertEquals(settings.stream().map(Setting::name).collect(toSet()), listed.keySet());
    for (Setting<?> setting : settings) {
      String text = listed.get(setting.name());
      Object value =
          text.startsWith("heap / ")
              ? Runtime.getRuntime().maxMemory() / Long.parseLong(text.substring(7))
              : setting.parser().apply(text.equals("empty") ? "" : text);
      assertEquals(setting.defaultValue(), value, prefix + setting.name());
    }
  }
}
