package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.connection.FlightEvents;
import io.rrdma.transport.poll.Watchdog;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("host")
class DiagnosticsTest extends RigTest {
  DiagnosticsTest() {
    super(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  }

  @Test
  void aBlockedLoopIsLoggedWithItsStack() {
    CompletableFuture<Void> warned = new CompletableFuture<>();
    Logger logger = Logger.getLogger(Watchdog.class.getName());
    logger.setFilter(
        entry -> {
          if (Arrays.toString(entry.getThrown().getStackTrace()).contains("hogTheLoop")) {
            warned.complete(null);
          }
          return false;
        });
    try {
      Rig.Pair pair = rig.pair(b -> b.blockedLoopWarning(Duration.ofMillis(200)));
      assertTrue(pair.client().<Boolean>call(_ -> hogTheLoop(warned)));
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void connectionsAndLongStallsAreFlightRecorded(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      Rig.Pair pair = rig.pair(Rig::smallest);
      CompletableFuture<Void> resume = new CompletableFuture<>();
      pair.server().connection().execute(resume::join);
      pair.client().send(1, Probe.bytes(50_000));
      Await.until("it stalls", () -> pair.clientSide().count(Counter.CREDIT_STALLS) > 0);
      LockSupport.parkNanos(3 * FlightEvents.STALL_THRESHOLD_NS);
      assertTrue(pair.clientSide().dump().contains("largeOut=1"), pair.clientSide().dump());
      resume.complete(null);
      pair.client().connection().close();
      pair.client().assertClosedCleanly();
      pair.server().assertClosedCleanly();
      recording.dump(file);
    }
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertEquals(
        List.of("closed", "closed", "opened", "opened"),
        events.stream()
            .filter(e -> e.hasField("change"))
            .map(e -> e.getString("change"))
            .sorted()
            .toList());
    assertTrue(
        events.stream().anyMatch(e -> e.getEventType().getName().equals("io.rrdma.CreditStall")));
  }

  private static boolean hogTheLoop(CompletableFuture<Void> until) {
    Probe.get(until);
    return true;
  }
}
