package io.rrdma.lab;

import io.rrdma.cli.Rrdma;
import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.testing.TestEngine;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The device under test, and the programs that tests run beside it. */
final class Lab {
  static final TestEngine ENGINE = TestEngine.all().getFirst();
  static final String HOST = ENGINE.host();
  static final Path ROOT = Path.of(System.getProperty("rrdma.test.root"));

  private static String device;
  private static boolean iwarp;

  private Lab() {}

  /** The name of the device that has the address. */
  static synchronized String device() {
    if (device == null) {
      try (Pair pair = new Pair()) {
        device = pair.client.id.device().name();
        iwarp = pair.client.id.device().attributes().iwarp();
      }
    }
    return device;
  }

  static Address anyPort() {
    return Address.parse(ENGINE.newAddress());
  }

  /** The guest's interface under the device. */
  static String link() {
    return device().equals("rxe0") ? "eth0" : "eth1";
  }

  /** The kernel adds an address's GID, and tells of a port's state, a moment later. */
  static void awaitUsable(String host) {
    Address address = Address.parse("rdma://" + host + ":7471");
    try (ConnectionManager manager = ConnectionManager.open()) {
      Await.until(
          host + " has an active device",
          () -> {
            CompletableFuture<CmEvent> first = new CompletableFuture<>();
            try (var _ = manager.resolve(address, Pair.PATIENT, first::complete)) {
              return first.join() instanceof CmEvent.Resolved;
            }
          });
    }
  }

  /** An address on the guest's dummy interface, which drops whatever is sent to it. */
  static String silentNeighbour() {
    return device().equals("rxe0") ? "192.0.2.77" : "192.0.2.177";
  }

  static synchronized boolean isIwarp() {
    var _ = device();
    return iwarp;
  }

  /** Starts the {@code rrdma} command with this JVM's options, and so with its class cache. */
  static List<String> rrdma() {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Rrdma.class.getName()));
    return command;
  }

  static String shell(String script) {
    return Program.succeed("bash", "-ec", script);
  }
}
