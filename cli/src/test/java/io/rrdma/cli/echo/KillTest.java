package io.rrdma.cli.echo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.rrdma.cli.Run;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

/** SIGKILL of one side, in the middle of its traffic. */
class KillTest extends ProcessesTest {
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  @ParameterizedTest
  @MethodSource("engines")
  void aKilledServerFailsItsClientsCalls(TestEngine engine) throws Exception {
    Processes.Server server = processes.serve(engine.newAddress());
    try (RdmaClient client =
        RdmaClient.builder().properties(processes.settings).to(server.address())) {
      AtomicInteger replies = new AtomicInteger();
      client
          .duplex(Echo.PIPE, Mono.just(new byte[100_000]).repeat())
          .subscribe(_ -> replies.incrementAndGet(), failure::complete);
      Await.until("replies flow", () -> replies.get() > 10);
      kill(server.process(), client);
    }
    assertNothingLeft();
  }

  @ParameterizedTest
  @MethodSource("engines")
  void aKilledClientFailsItsServersCalls(TestEngine engine) throws Exception {
    try (RdmaServer server =
        RdmaServer.builder()
            .properties(processes.settings)
            .onDuplex(
                Echo.PIPE,
                chunks -> {
                  chunks.subscribe(null, failure::complete);
                  return Mono.just(new byte[100_000]).repeat();
                })
            .bind(engine.newAddress())
            .block()) {
      Process pipe = processes.start("pipe", server.address().toString());
      assertEquals(1_000_000, pipe.getInputStream().readNBytes(1_000_000).length);
      kill(pipe, server);
    }
    assertNothingLeft();
  }

  @Test
  void aPipeThatWaitsForInputReportsTheLossAndTheNextServerGetsTheAddress() throws Exception {
    Processes.Server server = processes.serve("shm://again");
    Process pipe = processes.start("pipe", server.address());
    PipeTest.exchange(pipe, "hello\n");
    server.process().destroyForcibly();
    Run run = Processes.finish(pipe);
    assertEquals(1, run.exitCode());
    assertEquals(1, run.err().lines().count(), run.err());

    // This one dies with no peer to tidy up after it.
    processes.serve("shm://again").process().destroyForcibly().waitFor();
    Process last = processes.serve("shm://again").process();
    last.toHandle().destroy();
    assertEquals(0, Processes.finish(last).exitCode());
    assertEquals(List.of(), processes.files());
  }

  private void kill(Process victim, RdmaEndpoint survivor) throws Exception {
    victim.destroyForcibly().waitFor();
    RdmaException cause = assertInstanceOf(RdmaException.class, failure.get(1, TimeUnit.SECONDS));
    assertEquals(RdmaException.Reason.CONNECTION_LOST, cause.reason(), cause.getMessage());
    for (CallCounter level :
        List.of(CallCounter.OPEN_CALLS, CallCounter.BUFFERED_BYTES, CallCounter.PEERS)) {
      Await.until(level + " is 0", () -> survivor.count(level) == 0);
    }
    for (Counter level :
        List.of(Counter.CONNECTIONS, Counter.SEND_BUFFERS_IN_USE, Counter.REASSEMBLY_BYTES)) {
      Await.until(level + " is 0", () -> survivor.transport().count(level) == 0);
    }
  }

  private void assertNothingLeft() {
    assertEquals(List.of(), processes.files());
    Await.until(
        "the loops have ended",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("rrdma-loop")));
  }
}
