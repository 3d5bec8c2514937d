package io.rrdma.reactor;

import static io.rrdma.reactor.ConnectionState.CLOSED;
import static io.rrdma.reactor.ConnectionState.CONNECTED;
import static io.rrdma.reactor.ConnectionState.CONNECTING;
import static io.rrdma.reactor.ConnectionState.DISCONNECTED;
import static io.rrdma.reactor.ConnectionState.IDLE;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class ReconnectTest extends RigTest {
  ReconnectTest(Setup setup) {
    super(setup);
  }

  @Test
  void aClientComesBackByItselfAndRepeatsNothing() {
    RdmaServer first = rig.serve(basics());
    RdmaClient client = rig.connect(patient(), first);
    Recorder<ConnectionState> states = Recorder.of(client.states(), Long.MAX_VALUE);
    Recorder<String> sent = Recorder.of(client.request(NEVER, ""), 1);
    awaitCount(first, CallCounter.OPEN_CALLS, 1);

    first.close();
    assertFails(Reason.CONNECTION_LOST, true, "may have run", Mono.error(sent.awaitEnd()));
    Recorder<String> waiting = Recorder.of(client.request(ECHO, "waited"), 1);
    RdmaServer second = rig.serve(basics(), first.address().toString());
    assertNull(waiting.awaitEnd());
    assertEquals(1, second.count(CallCounter.CALLS_SERVED));

    client.close();
    assertNull(states.awaitEnd());
    List<ConnectionState> seen = List.copyOf(states.values);
    assertEquals(
        List.of(IDLE, CONNECTING, CONNECTED, DISCONNECTED, CONNECTING), seen.subList(0, 5));
    assertEquals(List.of(CONNECTED, CLOSED), seen.subList(seen.size() - 2, seen.size()));
  }

  @Test
  void aClientFailsOverAmongItsAddresses() {
    RdmaServer first = rig.serve(basics());
    RdmaServer second = rig.serve(basics());
    String vacant = rig.vacantAddress();
    RdmaClient client =
        rig.connect(patient(), vacant + " , " + first.address() + ",", second.address().toString());
    assertWorks(client);
    assertEquals(1, first.count(CallCounter.CALLS_SERVED));

    first.close();
    awaitCount(second, CallCounter.PEERS, 1);
    assertWorks(client);
    assertEquals(1, second.count(CallCounter.CALLS_SERVED));

    RdmaClient stranded = rig.connect(RdmaClient.builder(), vacant, first.address().toString());
    assertFails(Reason.NO_LISTENER, false, "No address could be used", stranded.request(ECHO, ""));
  }

  @Test
  void theWaitForAConnectionIsBoundedInTimeAndInNumber() {
    RdmaServer server = rig.serve(basics());
    RdmaClient brief = rig.connect(patient().reconnectWait(Duration.ofMillis(50)), server);
    RdmaClient narrow = rig.connect(patient().maxWaitingCalls(1), server);
    Peer briefs = brief.connect().block(PATIENCE);
    Peer narrows = narrow.connect().block(PATIENCE);
    server.close();
    briefs.onClose().and(narrows.onClose()).block(PATIENCE);

    Recorder<String> expired = Recorder.of(brief.request(ECHO, ""), 1);
    assertEquals(false, ((CallException) expired.awaitEnd()).mayHaveRun());
    Recorder<String> waiting = Recorder.of(narrow.request(ECHO, ""), 1);
    assertFails(
        Reason.LIMIT_REACHED, false, "rrdma.client.maxWaitingCalls (1)", narrow.request(ECHO, ""));
    narrow.close();
    assertFails(Reason.CLOSED, false, "client was closed", Mono.error(waiting.awaitEnd()));
  }

  @Test
  void pausesBetweenAttemptsGrow() {
    String address = rig.vacantAddress();
    RdmaClient client =
        rig.connect(
            RdmaClient.builder().connectWait(PATIENCE).minBackoff(Duration.ofMillis(4)), address);
    long startNs = System.nanoTime();
    Recorder<String> waiting = Recorder.of(client.request(ECHO, ""), 1);
    Await.until(
        "six attempts fail", () -> client.transport().count(Counter.CONNECTIONS_FAILED) >= 6);

    // Each pause is at least half of 4, 8, 16, 32 and 64 ms.
    assertTrue(System.nanoTime() - startNs >= Duration.ofMillis(62).toNanos());
    rig.serve(basics(), address);
    assertNull(waiting.awaitEnd());
  }

  @Test
  void waitingCallsEndWhenTheTransportClosesUnderTheClient() {
    Transport transport = RdmaFlux.transportBuilder().build();
    RdmaClient client =
        rig.watch(
            RdmaClient.builder()
                .connectWait(Duration.ofHours(1))
                .minBackoff(Duration.ofMinutes(10))
                .maxBackoff(Duration.ofMinutes(10))
                .transport(transport)
                .to(rig.vacantAddress()));
    Recorder<String> waiting = Recorder.of(client.request(ECHO, ""), 1);
    client.states().filter(DISCONNECTED::equals).blockFirst(PATIENCE);

    transport.close();
    assertFails(Reason.CLOSED, false, "transport was closed", Mono.error(waiting.awaitEnd()));
    assertFails(Reason.CLOSED, false, "transport was closed", client.request(ECHO, ""));
  }

  static ClientBuilder patient() {
    return RdmaClient.builder()
        .reconnectWait(PATIENCE)
        .minBackoff(Duration.ofMillis(2))
        .maxBackoff(Duration.ofMillis(20));
  }
}
