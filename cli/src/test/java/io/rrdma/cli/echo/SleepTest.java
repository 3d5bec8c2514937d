package io.rrdma.cli.echo;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Loops that have no work give up their core, and get back to work when it comes. */
class SleepTest extends ProcessesTest {
  /** CI's step "wake-ups" asks for 100,000. */
  private static final int MESSAGES = Integer.getInteger("rrdma.test.wakeups", 3000);

  @Test
  void anIdlePairTakesUnderOnePercentOfACoreEach() throws Exception {
    Processes.Server server = processes.serve("shm://idle");
    Process pipe = processes.start("pipe", server.address());
    PipeTest.exchange(pipe, "before\n");
    Duration window = Duration.ofSeconds(3);
    // The first window may see the last of the compilers' work.
    Duration most = window;
    for (int tries = 0; tries < 3 && most.multipliedBy(100).compareTo(window) >= 0; tries++) {
      Duration serverBefore = cpu(server.process());
      Duration pipeBefore = cpu(pipe);
      Thread.sleep(window);
      most =
          Collections.max(
              List.of(cpu(server.process()).minus(serverBefore), cpu(pipe).minus(pipeBefore)));
    }
    assertTrue(most.multipliedBy(100).compareTo(window) < 0, most + " of CPU time in " + window);
    PipeTest.exchange(pipe, "after\n");
  }

  @ParameterizedTest
  @MethodSource("engines")
  void messagesAroundTheMomentOfFallingAsleepLoseNoWakeUp(TestEngine engine) throws Exception {
    // No heartbeat may come to the rescue of a loop that missed its call.
    processes.settings.setProperty("rrdma.transport.heartbeatTimeout", "24h");
    processes.settings.setProperty("rrdma.transport.sleepAfter", "40us");
    String address = processes.serve(engine.newAddress()).address();
    SplittableRandom random = new SplittableRandom(1);
    try (RdmaClient client = RdmaClient.builder().properties(processes.settings).to(address)) {
      for (int i = 0; i < MESSAGES; i++) {
        byte[] message = {(byte) i};
        assertArrayEquals(message, client.request(Echo.PING, message).block(Await.PATIENCE));
        for (long endNs = System.nanoTime() + random.nextLong(80_000);
            System.nanoTime() - endNs < 0; ) {
          Thread.onSpinWait();
        }
      }
    }
  }

  @Test
  void aClientAndAServerOnOneCoreMakeSteadyProgress() throws Exception {
    String core =
        Files.readString(Path.of("/proc/self/status"))
            .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
    processes.wrapper.addAll(List.of("taskset", "-c", core));
    Run run =
        Processes.finish(
            processes.start(
                "ping", processes.serve("shm://one-core").address(), "--count", "2k", "--json"));
    assertEquals(0, run.exitCode(), run.err());
    assertEquals(2000, JsonParser.parseString(run.out()).getAsJsonObject().get("count").getAsInt());
  }

  private static Duration cpu(Process process) {
    return process.info().totalCpuDuration().orElseThrow();
  }
}
