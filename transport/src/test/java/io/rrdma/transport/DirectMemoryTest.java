package io.rrdma.transport;

import io.rrdma.testing.Program;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Fills the direct memory of a JVM of its own, in which {@link FullMemoryScenes} makes the checks.
 */
@Tag("host")
class DirectMemoryTest {
  @Test
  void fullDirectMemoryRefusesNewConnectionsAndHoldsUpNoLoop() {
    Program.succeed(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:MaxDirectMemorySize=16m",
        "-Xms256m",
        "-cp",
        System.getProperty("java.class.path"),
        FullMemoryScenes.class.getName());
  }
}
