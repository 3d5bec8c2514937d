package io.rrdma.checks;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * A Java block that follows {@code <!-- from: PATH -->} must stand in that file, apart from
 * indentation and blank lines. A line {@code // ...} stands for any lines that are left out.
 */
class QuotedCodeTest {
  private static final Pattern QUOTE =
      Pattern.compile("(?s)<!--\\s*from:\\s*(\\S+?)\\s*-->(?:\\s*```java\\R(.*?)```)?");

  @Test
  void everyQuoteInTheDocsStandsInItsFile() throws IOException {
    List<String> wrong = new ArrayList<>();
    for (Path page : Checkout.files(".md")) {
      wrongQuotes(Files.readString(page))
          .forEach(source -> wrong.add(page + " misquotes " + source));
    }
    assertEquals(List.of(), wrong);
  }

  @Test
  void aChangedQuoteAMissingFileAndALoneMarkerAreFound() throws IOException {
    String file = "examples/basics/src/main/java/io/rrdma/basics/Greeter.java";
    String page =
        "<!-- from: %s -->\n```java\npublic final class Greeter {\n  // ...\n.bind(%s)\n```\n";
    assertEquals(List.of(), wrongQuotes(page.formatted(file, "address")));
    assertEquals(List.of(file), wrongQuotes(page.formatted(file, "elsewhere")));
    assertEquals(List.of("Gone.java"), wrongQuotes(page.formatted("Gone.java", "address")));
    assertEquals(List.of(file), wrongQuotes("<!-- from: " + file + " -->\nProse."));
  }

  private static List<String> wrongQuotes(String page) throws IOException {
    List<String> wrong = new ArrayList<>();
    for (Matcher quote = QUOTE.matcher(page); quote.find(); ) {
      Path source = Checkout.ROOT.resolve(quote.group(1));
      if (quote.group(2) == null
          || !Files.isRegularFile(source)
          || !standsIn(quote.group(2), Files.readString(source))) {
        wrong.add(quote.group(1));
      }
    }
    return wrong;
  }

  private static boolean standsIn(String quote, String source) {
    List<String> rest = lines(source);
    for (String part : quote.split("(?m)^\\s*// \\.\\.\\.$", -1)) {
      int at = Collections.indexOfSubList(rest, lines(part));
      if (at < 0) {
        return false;
      }
      rest = rest.subList(at + lines(part).size(), rest.size());
    }
    return true;
  }

  private static List<String> lines(String text) {
    return text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
  }
}
