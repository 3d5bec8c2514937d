package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static io.rrdma.transport.RawPeer.frame;
import static io.rrdma.transport.RawPeer.send;
import static io.rrdma.transport.frame.Frames.BEGIN;
import static io.rrdma.transport.frame.Frames.DISCARD;
import static io.rrdma.transport.frame.Frames.FINISH;
import static io.rrdma.transport.frame.Frames.FINISHED;
import static io.rrdma.transport.frame.Frames.FRAGMENT;
import static io.rrdma.transport.frame.Frames.MESSAGE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.testing.Await;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Hello;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A peer that breaks the protocol loses its connection, and nothing else happens. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class HostilePeerTest extends RigTest {
  private Transport server;
  private Rig.Pair bystanders;

  HostilePeerTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void connectBystanders() {
    server = rig.transport(b -> b.window(4).bufferBytes(1024).maxMessageBytes(1 << 20));
    bystanders = rig.connect(rig.transport(), new Probe(), server, new Probe());
  }

  @AfterEach
  void bystandersAreUnharmed() {
    bystanders.client().send(1, bytes(5000));
    assertArrayEquals(bytes(5000), bystanders.server().receive().bytes());
    Await.until(
        "the offenders' memory is freed",
        () -> server.count(Counter.CONNECTIONS) + server.count(Counter.REASSEMBLY_BYTES) == 1);
  }

  @Test
  void eachMalformedSendIsNamed() {
    byte[] begin = frame(BEGIN, 1, 4, 1 << 20);
    Map<String, byte[]> cases = new LinkedHashMap<>();
    cases.put("less than a header", new byte[3]);
    cases.put("returned 1 credits", send(1));
    cases.put("returned -1 credits", send(-1));
    cases.put("part of a frame", send(0, new byte[7]));
    cases.put("claims more bytes", send(0, frame(MESSAGE, 1, 5, 0)));
    cases.put("unknown type 99", send(0, frame(99, 1, 0)));
    cases.put("over the agreed limit", send(0, frame(BEGIN, 1, 4, 2 << 20)));
    cases.put("without its length", send(0, frame(BEGIN, 1, 0)));
    cases.put(
        "its budget", send(0, begin, frame(BEGIN, 2, 4, 1 << 20), frame(BEGIN, 3, 4, 1 << 20)));
    cases.put("inside another", send(0, begin, frame(MESSAGE, 1, 0)));
    cases.put("never began", send(0, frame(DISCARD, 1, 0)));
    cases.put("past its message", send(0, frame(BEGIN, 1, 4, 3), frame(FRAGMENT, 1, 4, 0)));
    cases.put("middle of a message", send(0, begin, frame(FINISH, 0, 0)));
    cases.put("after it had finished", send(0, frame(FINISH, 0, 0), frame(MESSAGE, 1, 0)));
    cases.put("not asked for", send(0, frame(FINISHED, 0, 0)));
    List<RawPeer> peers = new ArrayList<>();
    Map<String, Probe> victims = new LinkedHashMap<>();
    cases.forEach(
        (words, send) -> {
          victims.put(words, new Probe());
          peers.add(new RawPeer(listen(server, victims.get(words)), RawPeer.HELLO.encode()));
          peers.getLast().post(send);
        });
    victims.forEach(
        (words, victim) -> {
          victim.assertFailed(Reason.PROTOCOL_VIOLATION, words);
          assertEquals(0, victim.messages.size());
        });
    peers.forEach(RawPeer::close);
  }

  @Test
  @Tag("host")
  void sendsBeyondTheCreditsEndTheConnection() {
    Probe victim = new Probe();
    try (RawPeer peer = new RawPeer(listen(server, victim), RawPeer.HELLO.encode())) {
      peer.post(send(0));
      CompletableFuture<Void> resume = new CompletableFuture<>();
      victim.connection().execute(() -> resume.join());
      byte[][] flood = new byte[40][];
      Arrays.fill(flood, send(0, frame(MESSAGE, 1, 0)));
      try {
        peer.post(flood);
      } finally {
        resume.complete(null);
      }
      assertEquals(Reason.PROTOCOL_VIOLATION, victim.failure().reason());
    }
    assertTrue(victim.messages.size() < 40);
  }

  @Test
  void aWrongHelloIsRejectedWithItsReason() {
    Address address = listen(server, new Probe());
    byte[] newer = RawPeer.HELLO.encode();
    newer[4] = 9;
    newer[5] = 7;
    Map.of(
            "not Reactor RDMA", "GET / HTTP/1.1".getBytes(US_ASCII),
            "versions 7 to 9", newer,
            "window is 3", new Hello(1, 0, 3, 1024, 1000, 1024, 1 << 20, 1, Hello.ANY).encode(),
            "not the server",
                new Hello(1, 0, 4, 1024, 1000, 1024, 1 << 20, 1, new UUID(1, 1)).encode())
        .forEach(
            (words, hello) -> {
              try (RawPeer peer = new RawPeer(address, hello)) {
                byte[] fault = assertInstanceOf(CmEvent.Rejected.class, peer.answer).privateData();
                assertTrue(Fault.text(fault).contains(words), Fault.text(fault));
              }
            });
  }

  @Test
  void aLaterVersionThatStillSpeaksThisOneIsAccepted() {
    Probe probe = new Probe();
    byte[] hello = Arrays.copyOf(RawPeer.HELLO.encode(), 56);
    hello[4] = 9;
    hello[50] = 1;
    try (RawPeer peer = new RawPeer(listen(server, probe), hello)) {
      peer.post(send(0, frame(MESSAGE, 3, 4, 0x04030201)));
      assertArrayEquals(new byte[] {1, 2, 3, 4}, probe.receive().bytes());
    }
  }

  @Test
  @Tag("host")
  void aPeerThatConnectsAndSendsNothingIsDropped() {
    Transport impatient = rig.transport(b -> b.connectTimeout(Duration.ofMillis(200)));
    Probe probe = new Probe();
    try (RawPeer peer = new RawPeer(listen(impatient, probe), RawPeer.HELLO.encode())) {
      if (peer.answer instanceof CmEvent.Established) {
        assertInstanceOf(CmEvent.Disconnected.class, peer.nextEvent());
      }
      Rig.awaitEmpty(impatient);
    }
    assertTrue(!probe.connected.isDone() && !probe.closed.isDone());
  }

  private Address listen(Transport transport, Probe probe) {
    return transport.listen(rig.newAddress(), probe).address();
  }
}
