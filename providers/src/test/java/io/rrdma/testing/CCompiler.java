package io.rrdma.testing;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the C that tests compare the bindings with. */
public final class CCompiler {
  private CCompiler() {}

  /** Skips the test on a machine without the headers. In CI, which installs them, it fails. */
  public static void assumeRdmaHeaders() {
    boolean present =
        Files.exists(Path.of("/usr/include/rdma/rdma_cma.h"))
            && Files.isExecutable(Path.of("/usr/bin/cc"));
    String remedy = "Needs gcc, libibverbs-dev and librdmacm-dev";
    assertTrue(present || System.getenv("RRDMA_CI") == null, remedy);
    assumeTrue(present, remedy);
  }

  public static Path compile(Path source, Path output, String... flags) {
    List<String> command = new ArrayList<>(List.of("cc", "-Wall", "-Werror", source.toString()));
    command.addAll(List.of(flags));
    command.addAll(List.of("-o", output.toString()));
    Program.succeed(command.toArray(String[]::new));
    return output;
  }
}
