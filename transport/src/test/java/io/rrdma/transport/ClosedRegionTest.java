package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link ClosedRegionScenes} in a JVM of their own, since a fault there is a crash. */
@Tag("host")
class ClosedRegionTest {
  @TempDir Path directory;

  @Test
  void buffersOverClosedRegionsAreHarmlessAndClosingLeavesNothing() throws Exception {
    run("--enable-native-access=ALL-UNNAMED", "guarded");
  }

  @Test
  void regionsWorkWhereNativeAccessIsDeniedAndTheLogNamesTheFlag() throws Exception {
    String output = run("--illegal-native-access=deny", "plain");
    assertTrue(output.contains("start Java with --enable-native-access=ALL-UNNAMED"), output);
  }

  private String run(String flag, String scene) throws Exception {
    Path log = directory.resolve("log");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
                flag,
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:ErrorFile=" + directory.resolve("crash"),
                "-Xmx64m",
                "-cp",
                System.getProperty("java.class.path"),
                ClosedRegionScenes.class.getName(),
                scene,
                directory.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertTrue(child.waitFor(50, TimeUnit.SECONDS), "The child hangs");
      String output = Files.readString(log);
      assertEquals(0, child.exitValue(), output);
      return output;
    } finally {
      child.destroyForcibly();
    }
  }
}
