package io.rrdma.cli.qualify;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Background;
import io.rrdma.cli.Run;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.testing.Await;
import io.rrdma.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QualifyTest {
  private static final String BRIEF = " --seconds 1ms";

  private final String address = "shm://qualify-" + UUID.randomUUID().toString().substring(0, 8);

  @Test
  void aSoundEnginePassesEveryCheckAndBothEndsPrintTheReport() {
    Background listener = new Background("qualify --listen " + address);
    listener.awaitOutput("listening on " + address);
    assertEquals(1, Run.rrdma("ping", address).exitCode(), "A stranger is turned away");

    Run client = qualify(address + BRIEF + " --json --traffic-class 104");
    assertEquals(0, client.exitCode(), client.out());
    JsonObject report = JsonParser.parseString(client.out()).getAsJsonObject();
    assertEquals(14, report.getAsJsonArray("checks").size());
    assertEquals(
        1,
        report.getAsJsonObject("round_trip").getAsJsonObject("listener").get("posts").getAsInt());
    assertTrue(report.get("completions_per_send").getAsDouble() <= 1);
    String text = listener.awaitExit(0);
    assertTrue(text.contains("PASSED: 14 passed\n") && text.contains("trafficClass=104"), text);
    assertTrue(text.contains("perftest needs an RDMA device"), text);
  }

  /** The listener has no room for a large message. */
  @Test
  void aFailedCheckFailsBothEndsAndSpoilsNoOther() {
    Background listener;
    System.setProperty("rrdma.transport.maxReassemblyBytes", "0");
    try {
      listener = new Background("qualify --listen iwarp://127.0.0.1:0");
      listener.awaitOutput("listening on ");
    } finally {
      System.clearProperty("rrdma.transport.maxReassemblyBytes");
    }
    Await.until("the line is whole", () -> listener.output().endsWith("\n"));
    Run client = qualify(listener.output().strip().substring("listening on ".length()) + BRIEF);
    assertEquals(1, client.exitCode(), client.out());
    assertTrue(client.out().matches("(?s).*sizes +failed.*teardown +passed.*"), client.out());
    assertTrue(client.out().endsWith("FAILED: 12 passed, 2 failed\n"), client.out());
    assertTrue(listener.awaitExit(1).endsWith(client.out()), listener::output);
  }

  @Test
  void anEndThatIsAloneGivesUp() {
    Run client = qualify(address + " --wait 0");
    assertEquals(1, client.exitCode());
    assertTrue(client.out().endsWith("FAILED: 1 failed, 13 not run\n"), client.out());
    Run listener = qualify(address + " --listen --wait 1ms");
    assertEquals(1, listener.exitCode());
    assertTrue(listener.err().contains("No client came"), listener.err());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherProgramIsNotTakenForAListener(boolean echoes) {
    try (Transport other = Transport.builder().build()) {
      other.listen(
          address,
          (peer, stream, in, at, length) -> {
            if (echoes) {
              peer.offer(stream, in, at, length);
            }
          });
      Run client = qualify(address + " --timeout 500ms");
      assertEquals(1, client.exitCode());
      assertTrue(client.out().endsWith("FAILED: 1 failed, 13 not run\n"), client.out());
    }
  }

  @Test
  void aListenerServesOneClientStartsNothingOfItsChoosingAndEndsWhenItLeaves()
      throws InterruptedException {
    Background listener = new Background("qualify --listen " + address);
    Station station = new Station(new TransportOptions(), Await.PATIENCE);
    station.supervise(
        () -> {
          Circuit first = Circuit.open(station, address, 0, Await.PATIENCE);
          var _ = new Visit(station, address, "mine", Duration.ZERO).greet(first);
          Run second = qualify(address);
          assertTrue(second.out().contains("Another client's run is under way"), second.out());
          for (Object job :
              List.of(
                  Map.of("program", "sh", "bytes", 64, "iterations", 100),
                  Map.of("program", "IB_SEND_BW", "bytes", "64 -a", "iterations", 100),
                  Map.of("program", "IB_SEND_BW", "bytes", -1, "iterations", 100))) {
            String refusal =
                assertThrows(CommandFailure.class, () -> first.tell(Order.START_PERFTEST, job))
                    .getMessage();
            assertTrue(refusal.contains("no Job"), refusal);
          }
        });
    assertTrue(listener.awaitExit(1).contains("The client left before its report"));
  }

  @ParameterizedTest
  @CsvSource({
    "'', ADDRESS",
    "tcp://a:1, Bad address",
    "127.0.0.1:0, not 0",
    "shm://a --seconds 0, --seconds",
    "shm://a --traffic-class 256, trafficClass",
    "shm://a --ack-timeout 14, ackTimeout",
    "shm://a --device mlx9_9, rrdma.transport.device",
    "shm://a --listen --source-address 192.0.2.250, sourceAddress"
  })
  void wrongUsageIsNamed(String arguments, String words) {
    Run run = qualify(arguments);
    assertEquals(2, run.exitCode(), run.err());
    assertTrue(run.err().contains(words) && run.out().isEmpty(), run.err());
  }

  @Test
  void perftestsRowsAreReadInItsOwnUnits() {
    String latency =
        """
         local address: LID 0000 QPN 0x0012 PSN 0x1
         #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]
         64      50          1.25        9.00      1.50  \t       1.75     \t0.20 \t\t3.00
        """;
    assertEquals(3000, Perftest.IB_SEND_LAT.figure(latency));
    String bandwidth = " 65536      20               48.15              8.50   \t\t   0.000136\n";
    assertEquals(8_912_896, Perftest.IB_READ_BW.figure(bandwidth));
    assertNull(Perftest.IB_SEND_BW.figure(" Unable to init the socket connection\n"));
  }

  private static Run qualify(String arguments) {
    return Run.rrdma(("qualify " + arguments).split(" "));
  }
}
