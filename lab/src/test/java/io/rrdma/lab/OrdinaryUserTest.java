package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.Route;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Commands in processes of their own, as the user nobody. */
@Tag("guest")
class OrdinaryUserTest {
  private static final String ADDRESS = "rdma://" + Lab.HOST + ":7471";

  private static final Route<byte[], byte[]> ECHO_STREAM =
      Route.of("pipe", Codec.bytes(), Codec.bytes());

  @TempDir private Path directory;
  @AutoClose private final Transport transport = Transport.builder().build();

  /** One test, since the guest is slow to start a JVM. */
  @Test
  void in8MibOfLockedMemoryServeCarriesAPipeAnd16ClientsAndItsDeathEndsTheirCalls()
      throws IOException {
    byte[] bytes = new byte[1 << 20];
    new SplittableRandom(1).nextBytes(bytes);
    Path in = Files.write(directory.resolve("in"), bytes);
    Path out = directory.resolve("out");
    List<RdmaClient> clients = new ArrayList<>();
    try (Program server = rrdma(8192, "serve " + ADDRESS)) {
      server.awaitOutput("listening on");
      for (int i = 0; i < 16; i++) {
        clients.add(RdmaClient.builder().transport(transport).to(ADDRESS));
        // siw waits 10 s for an answer, which a new JVM in the guest may need for its first.
        clients.getLast().connect().retry(i == 0 ? 3 : 0).block();
      }
      try (Program pipe = rrdma(8192, "pipe " + ADDRESS + " <" + in + " >" + out)) {
        pipe.awaitSuccess();
      }
      assertEquals(-1, Files.mismatch(in, out));

      CompletableFuture<byte[]> echoed = new CompletableFuture<>();
      CompletableFuture<byte[]> call =
          clients
              .getFirst()
              .duplex(ECHO_STREAM, Flux.just(bytes).concatWith(Flux.never()))
              .doOnNext(echoed::complete)
              .last()
              .toFuture();
      Await.until("the call is open", () -> echoed.isDone() || call.isDone());
      assertEquals(bytes.length, echoed.getNow(new byte[0]).length, call::toString);
      server.kill();
      Await.until("the call ends", call::isDone);
      RdmaException failure = assertInstanceOf(RdmaException.class, call.exceptionNow());
      assertEquals(RdmaException.Reason.CONNECTION_LOST, failure.reason(), failure::getMessage);
    } finally {
      clients.forEach(RdmaClient::close);
    }
  }

  @Test
  void theLimitOnLockedMemoryIsNamedWithWhatWasAsked() {
    assertFails(
        rrdma(64, "rping -c -S 65535 -a " + Lab.HOST),
        "Cannot register 128 KiB on " + Lab.device() + ": this process may lock 64 KiB");
  }

  @Test
  void aDeviceFileThatMayNotBeOpenedIsNamed() {
    Lab.shell("chmod o-rw /dev/infiniband/uverbs*");
    try {
      assertFails(
          rrdma(8192, "rping -c -a " + Lab.HOST), "read and write the files in /dev/infiniband");
    } finally {
      Lab.shell("chmod o+rw /dev/infiniband/uverbs*");
    }
  }

  private static void assertFails(Program program, String words) {
    try (program) {
      assertEquals(1, program.awaitExit(), program::output);
      assertTrue(program.output().contains(words), program::output);
    }
  }

  /** The checkout and the JDK may lie in a private home, so the user is let through those. */
  private static Program rrdma(int lockedKib, String arguments) {
    List<String> command = new ArrayList<>();
    command.addAll(
        List.of("bash", "-c", "ulimit -l %d; exec \"$@\" %s".formatted(lockedKib, arguments), "-"));
    command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"));
    command.addAll(List.of("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"));
    command.addAll(Lab.rrdma());
    return new Program(command.toArray(String[]::new));
  }
}
