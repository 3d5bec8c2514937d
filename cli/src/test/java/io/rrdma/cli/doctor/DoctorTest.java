package io.rrdma.cli.doctor;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Run;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.PortAttributes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DoctorTest {
  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource("io.rrdma.testing.TestEngine#all")
  void namesTheEngineOfAnAddressOrWhyItHasNone(TestEngine engine) {
    try (Transport transport = Transport.builder().build()) {
      Listener listener = transport.listen(engine.newAddress(), (_, _, _, _, _) -> {});
      String address = listener.address().toString();
      Run reached = Run.rrdma("doctor", address);
      assertEquals(0, reached.exitCode(), reached.out());
      assertTrue(reached.out().contains("reached over " + engine.scheme()), reached.out());

      listener.close();
      Run missed = Run.rrdma("doctor", address);
      assertEquals(1, missed.exitCode());
      assertTrue(missed.out().contains("fail  " + address), missed.out());
    }
  }

  @Test
  void aSettingThatThisHostCannotMeetIsAFailureWithItsName() {
    Run run = Run.rrdma("doctor", "--device", "mlx9_9");
    assertEquals(1, run.exitCode());
    assertTrue(run.out().matches("(?s).*fail +settings +rrdma.transport.device is.*"), run.out());
  }

  @Test
  void aLowLockedMemoryLimitHasItsRemedyUnlessACapabilityLiftsIt() throws IOException {
    Files.writeString(
        directory.resolve("limits"), "Max locked memory         65536      65536     bytes\n");
    Files.writeString(directory.resolve("status"), "CapEff:\t0000000000000000\n");
    assertTrue(HostChecks.lockedMemory(directory).remedy().contains("ulimit -l"));
    Files.writeString(directory.resolve("status"), "CapEff:\t0000000000004000\n");
    assertEquals("ok", HostChecks.lockedMemory(directory).status());
  }

  @Test
  void whatIsMissingHasItsRemedy() throws IOException {
    assertTrue(
        HostChecks.library("libnone.so.1", "f", "nobody", "none")
            .remedy()
            .contains("install none"));
    assertTrue(HostChecks.sharedMemory(directory.resolve("none")).remedy().contains("tmpfs"));
    assertTrue(portRemedy(PortAttributes.State.DOWN).contains("cable"));
    assertTrue(portRemedy(PortAttributes.State.INIT).contains("subnet manager"));
    assertTrue(portRemedy(PortAttributes.State.ACTIVE).contains("IP address"));
  }

  @Test
  void anShmDirectoryThatOthersCanEnterHasItsRemedy() throws IOException {
    Files.setAttribute(directory, "unix:mode", 0755);
    System.setProperty("rrdma.transport.shmDirectory", directory.toString());
    try {
      String out = Run.rrdma("doctor").out();
      assertTrue(out.contains("warn  " + directory) && out.contains("chmod 700"), out);
    } finally {
      System.clearProperty("rrdma.transport.shmDirectory");
    }
  }

  @Test
  void theVersionNamesUsAndLibibverbs() {
    assertTrue(
        Run.rrdma("--version")
            .out()
            .matches("rrdma .*\nlibibverbs ([\\d.]+|not found)\nJava .*\n"));
  }

  private static String portRemedy(PortAttributes.State state) {
    var port = new PortAttributes(1, state, PortAttributes.LinkLayer.INFINIBAND, 4096, 0);
    return DeviceChecks.port("mlx5_0", port, List.of()).remedy();
  }
}
