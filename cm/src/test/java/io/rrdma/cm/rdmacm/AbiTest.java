package io.rrdma.cm.rdmacm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CCompiler;
import io.rrdma.testing.Program;
import io.rrdma.verbs.ffi.Abi;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("host")
class AbiTest {
  private static final String HEADERS =
      """
      #define _GNU_SOURCE
      #include <dlfcn.h>
      #include <errno.h>
      #include <fcntl.h>
      #include <linux/mempolicy.h>
      #include <linux/mman.h>
      #include <net/if.h>
      #include <poll.h>
      #include <signal.h>
      #include <stdio.h>
      #include <sys/eventfd.h>
      #include <sys/mman.h>
      #include <sys/resource.h>
      #include <rdma/rdma_cma.h>
      """;

  @Test
  void everyOffsetSizeAndConstantIsThatOfTheInstalledHeaders(@TempDir Path directory)
      throws Exception {
    CCompiler.assumeRdmaHeaders();
    initialize(Abi.class, "io.rrdma.verbs.ffi");
    initialize(Abi.class, "io.rrdma.verbs.ibv");
    initialize(RdmaEngine.class, "io.rrdma.cm.rdmacm");
    Map<String, Long> assumed = Abi.assumptions();
    assertTrue(assumed.size() > 400, "Only " + assumed.size() + " assumptions were found");

    StringBuilder source = new StringBuilder(HEADERS).append("int main(void) {\n");
    assumed.forEach(
        (expression, _) ->
            source.append("printf(\"%%ld\\n\", (long) (%s));\n".formatted(expression)));
    Path file = Files.writeString(directory.resolve("abi.c"), source.append("}\n"));
    Path program = CCompiler.compile(file, directory.resolve("abi"));
    List<String> actual = Program.succeed(program.toString()).lines().toList();

    int line = 0;
    for (Map.Entry<String, Long> assumption : assumed.entrySet()) {
      assertEquals(Long.parseLong(actual.get(line++)), assumption.getValue(), assumption.getKey());
    }
  }

  /** Classes declare their assumptions as they are initialized, so this runs all of a package. */
  private static void initialize(Class<?> neighbour, String name) throws Exception {
    Path code = Path.of(neighbour.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (var jar = Files.isDirectory(code) ? null : FileSystems.newFileSystem(code);
        Stream<Path> files =
            Files.list((jar == null ? code : jar.getPath("/")).resolve(name.replace('.', '/')))) {
      for (Path file : files.toList()) {
        Class.forName(name + "." + file.getFileName().toString().replace(".class", ""));
      }
    }
  }
}
