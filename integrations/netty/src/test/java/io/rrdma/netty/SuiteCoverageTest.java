package io.rrdma.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.commons.support.AnnotationSupport.findAnnotatedMethods;
import static org.junit.platform.commons.support.HierarchyTraversalMode.TOP_DOWN;

import io.netty.testsuite.transport.socket.AbstractSocketTest;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.ReflectionSupport;

/** Keeps the page's list of the tests that are left out true, also for a later Netty. */
class SuiteCoverageTest {
  @Test
  void eachSocketTestOfNettyIsEitherRunOrListed() throws IOException {
    List<Class<?>> theirs =
        ReflectionSupport.findAllClassesInPackage(
            AbstractSocketTest.class.getPackageName(),
            type -> !testsOf(type).isEmpty(),
            name -> !name.contains("$") && !name.contains("Datagram"));
    assertTrue(theirs.size() > 30, "Found only " + theirs);
    Set<String> leftOut = new TreeSet<>();
    for (Class<?> original : theirs) {
      List<String> run =
          Arrays.stream(NettySuiteCheck.class.getDeclaredClasses())
              .filter(original::isAssignableFrom)
              .flatMap(ours -> testsOf(ours).stream())
              .filter(test -> !test.isAnnotationPresent(Disabled.class))
              .map(Method::getName)
              .toList();
      for (Method test : testsOf(original)) {
        if (!run.contains(test.getName())) {
          leftOut.add(original.getSimpleName() + (run.isEmpty() ? "" : "." + test.getName()));
        }
      }
    }
    String page = Files.readString(Path.of(System.getProperty("rrdma.test.root"), "docs/netty.md"));
    var rows = Pattern.compile("(?m)^\\| `(\\w+Test(?:\\.\\w+)?)` \\| \\w").matcher(page);
    assertEquals(leftOut, new TreeSet<>(rows.results().map(row -> row.group(1)).toList()));
  }

  private static List<Method> testsOf(Class<?> type) {
    return findAnnotatedMethods(type, Testable.class, TOP_DOWN);
  }
}
