package io.rrdma.cli.doctor;

import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code rrdma doctor}. */
@Command(name = "doctor", description = "Check this machine, and say how to mend what it lacks.")
public final class DoctorCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "ADDRESS",
      description = "Also connect to these servers, and show the engine, device and GID of each.")
  private List<String> addresses = List.of();

  @Mixin private TransportOptions options = new TransportOptions();
  @Mixin private Report report = new Report();

  @Override
  public Integer call() throws IOException {
    List<Address> servers = addresses.stream().map(Address::parse).toList();
    List<Finding> findings =
        new ArrayList<>(
            List.of(
                HostChecks.jdk(),
                HostChecks.exportsFlag(),
                HostChecks.nativeAccessFlag(),
                HostChecks.library(
                    "libibverbs.so.1",
                    "ibv_get_device_list",
                    "rdma://",
                    "libibverbs1 ibverbs-providers"),
                HostChecks.library("librdmacm.so.1", "rdma_create_id", "rdma://", "librdmacm1"),
                HostChecks.library(
                    "libibumad.so.3", "umad_init", "'counters --group'", "libibumad3"),
                HostChecks.lockedMemory(Path.of("/proc/self")),
                sharedMemory()));
    Devices.providers().forEach(provider -> findings.addAll(DeviceChecks.of(provider)));
    try {
      var _ = Transport.builder().properties(options.properties());
      var _ = options.source();
    } catch (IllegalArgumentException e) {
      findings.add(Finding.fail("settings", String.valueOf(e.getMessage()), null));
      servers = List.of();
    }
    for (Address server : servers) {
      path(server).ifPresent(findings::add);
      findings.add(reach(server.toString()));
    }
    report.print(
        findings,
        out -> {
          for (Finding finding : findings) {
            out.printf(
                "%-4s  %-22s  %s%n",
                finding.status(),
                Text.printable(finding.subject()),
                Text.printable(finding.detail()));
            if (finding.remedy() != null) {
              out.printf("%-28s  %s%n", "", finding.remedy());
            }
          }
        });
    return findings.stream().anyMatch(Finding::failed) ? 1 : 0;
  }

  /** Listens in a chosen directory, so that the engine's own rules judge it. */
  private static Finding sharedMemory() {
    String chosen = System.getProperty("rrdma.transport.shmDirectory", "");
    if (chosen.isEmpty()) {
      return HostChecks.sharedMemory(Path.of("/dev/shm"));
    }
    if (Files.exists(Path.of(chosen))) {
      try (Transport transport = Transport.builder().properties(System.getProperties()).build()) {
        transport.listen("shm://doctor-" + UUID.randomUUID(), (_, _, _, _, _) -> {});
      } catch (RdmaException | IllegalArgumentException e) {
        return Finding.warn(chosen, "shm:// cannot use it", e.getMessage());
      }
    }
    return HostChecks.sharedMemory(Path.of(chosen));
  }

  /** Needs no listener. Where there is no path and one is needed, {@link #reach} says why. */
  private Optional<Finding> path(Address server) {
    if (!List.of("", "rdma").contains(server.scheme())) {
      return Optional.empty();
    }
    try {
      Address peer = DevicePath.onRdma(server);
      DevicePath path = DevicePath.toward(peer, options.source().toward(peer));
      return Optional.of(Finding.ok(server.toString(), "rdma would use " + path.text()));
    } catch (RdmaException _) {
      return Optional.empty();
    }
  }

  private Finding reach(String address) {
    try (Transport transport = Transport.builder().properties(options.properties()).build()) {
      Probe probe = new Probe(address, new CompletableFuture<>());
      transport.connect(address, probe);
      return probe.finding().join();
    } catch (RdmaException | IllegalArgumentException e) {
      return Finding.fail(address, String.valueOf(e.getMessage()), null);
    }
  }

  /** Connects, and sends nothing. */
  private record Probe(String address, CompletableFuture<Finding> finding)
      implements ConnectionHandler {
    @Override
    public void onConnected(Connection connection) {
      finding.complete(
          Finding.ok(
              address, "reached over " + connection.engine() + ": " + connection.engineReason()));
    }

    @Override
    public void onMessage(
        Connection connection, int stream, DirectBuffer buffer, int offset, int length) {}

    @Override
    public void onClosed(Connection connection, @Nullable RdmaException cause) {
      finding.complete(
          Finding.fail(
              address,
              cause == null ? "closed at once" : String.valueOf(cause.getMessage()),
              null));
    }
  }
}
