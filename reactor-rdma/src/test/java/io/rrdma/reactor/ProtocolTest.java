package io.rrdma.reactor;

import static io.rrdma.reactor.RawPeer.OFFERING;
import static io.rrdma.reactor.RawPeer.SETUP;
import static io.rrdma.reactor.RawPeer.frame;
import static io.rrdma.reactor.RawPeer.id;
import static io.rrdma.reactor.RawPeer.int64;
import static io.rrdma.reactor.Rig.COUNT;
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

import io.rrdma.reactor.session.Probe;
import io.rrdma.transport.Listener;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The call protocol byte for byte, and peers that break it. */
class ProtocolTest extends RigTest {
  private static final Route<String, String> CHAT = Route.of("chat", Codec.utf8(), Codec.utf8());

  private static final Route<String, String> LAST_LINE =
      Route.of("last", Codec.utf8(), Codec.utf8());

  private Listener listener;

  ProtocolTest() {
    super(Setup.plain());
  }

  @Test
  void aClientThatIsNotAdmittedCannotSendALargeMessage() {
    RdmaServer server = rig.serve(basics());
    RawPeer client = new RawPeer();
    rig.clientSide().connect(server.address().toString(), client);
    client.send(0, "0a" + "00".repeat(100_000));
    assertTrue(client.awaitClosed().getMessage().contains("until it has admitted"));
  }

  /** Released peers speak these bytes, so they must never change. */
  @Test
  void aServerSpeaksVersionOne() {
    RdmaServer server =
        rig.serve(basics().onDuplex(CHAT, (_, call) -> Flux.just(call.metadata().get("k"))));
    RawPeer client = greeted(server);

    client.send(1, "01 092c79e8f80e559e 6869");
    assertEquals(frame(1, "05 6869"), client.take());
    client.send(3, "02" + id(COUNT) + int64(1) + int64(2));
    assertEquals(frame(3, "04" + int64(0)), client.take());
    client.send(3, "08" + int64(1));
    assertEquals(frame(3, "04" + int64(1)), client.take());
    assertEquals(frame(3, "06"), client.take());
    client.send(5, "23" + id(CHAT) + int64(1) + "0600 0100 6b 0100 76");
    assertEquals(frame(5, "04 76"), client.take());
    assertEquals(frame(5, "06"), client.take());
    client.send(7, "01" + int64(0));
    assertTrue(client.take().startsWith(frame(7, "07 01 00 00000000")));
    // Only the server's own timer can end this call.
    client.send(9, "11" + id(NEVER) + int64(1_000_000));
    assertTrue(client.take().startsWith(frame(9, "07 05 01 00000000")));

    Recorder<Void> drained = Recorder.of(server.drain(), 1);
    assertEquals(frame(0, "0b"), client.take());
    client.send(11, "01" + id(ECHO) + "21");
    assertEquals(frame(11, "05 21"), client.take());
    client.send(0, "0c");
    assertNull(client.awaitClosed());
    assertNull(drained.awaitEnd());
  }

  @Test
  void aClientSpeaksVersionOne() {
    RawPeer server = new RawPeer();
    RdmaClient client =
        clientOf(server, RdmaClient.builder().clearTextCredentials(true).credentials("pw"));
    Recorder<String> chat =
        Recorder.of(client.withMetadata("k", "v").duplex(CHAT, Flux.just("a")), 0);
    assertEquals(frame(0, SETUP + "7077"), server.take());
    server.send(0, SETUP);

    assertEquals(frame(1, "23" + id(CHAT) + int64(0) + "0600 0100 6b 0100 76"), server.take());
    chat.request(7);
    assertEquals(frame(1, "08" + int64(7)), server.take());
    server.send(1, "08" + int64(1));
    assertEquals(frame(1, "04 61"), server.take());
    assertEquals(frame(1, "06"), server.take());
    chat.cancel();
    assertEquals(frame(1, "09"), server.take());

    Recorder<String> request = Recorder.of(client.request(ECHO, "hi"), 1);
    assertEquals(frame(3, "01 092c79e8f80e559e 6869"), server.take());
    listener.close();
    server.send(0, "0b").send(3, "07 ff 01 2a000000 6e6f");
    assertEquals(
        42,
        assertFails(Reason.HANDLER_FAILED, true, "no", Mono.error(request.awaitEnd())).status());
    assertEquals(frame(0, "0c"), server.take());
  }

  @Test
  void aServerAnswersThePingsOfAClientThatHasAgreedToThem() {
    RawPeer client = greeted(rig.serve(basics())).send(0, "0d 0100" + int64(256));
    assertEquals(frame(0, "0f"), client.send(0, "0f").take());
    assertEquals(frame(0, "0f"), client.send(0, "0f").take());
  }

  @Test
  void aClientThatBreaksTheProtocolLosesItsConnectionAndNothingElseHappens() {
    RdmaServer server =
        rig.serve(basics().onDuplex(CHAT, lines -> lines.take(1, true).thenMany(Flux.never())));
    RdmaClient bystander = rig.connect(server);
    Recorder<String> open = Recorder.of(bystander.request(NEVER, ""), 1);
    String never = "01" + id(NEVER);
    String chat = "03" + id(CHAT) + int64(1);
    List<Map.Entry<String, Consumer<RawPeer>>> afterSetup =
        List.of(
            Map.entry("cut short", peer -> peer.send(1, "")),
            Map.entry("unknown type", peer -> peer.send(1, "00")),
            Map.entry("does not allow", peer -> peer.send(0, "0f")),
            Map.entry("unknown type", peer -> peer.send(1, "14")),
            Map.entry("unknown flags", peer -> peer.send(1, "81" + id(ECHO))),
            Map.entry("cut short", peer -> peer.send(1, "01 0000")),
            Map.entry("cut short", peer -> peer.send(1, "21" + id(ECHO) + "ffff 00")),
            Map.entry("cut short", peer -> peer.send(1, "21" + id(ECHO) + "0200 0900")),
            Map.entry("negative", peer -> peer.send(1, "02" + id(COUNT) + int64(-1))),
            Map.entry("not free", peer -> peer.send(2, never)),
            Map.entry("not free", peer -> peer.send(1, never).send(1, never)),
            Map.entry("does not allow", peer -> peer.send(1, never).send(1, "04")),
            Map.entry("does not allow", peer -> peer.send(1, never).send(1, "0e")),
            Map.entry("a demand of 0", peer -> peer.send(1, chat).send(1, "08" + int64(0))),
            Map.entry("than were asked", peer -> peer.send(1, chat).send(1, "04").send(1, "04")),
            Map.entry("does not allow", peer -> peer.send(0, SETUP)),
            Map.entry("does not allow", peer -> peer.send(0, "0b")));

    afterSetup.forEach(
        breach -> assertThrownOut(greeted(server), breach.getValue(), breach.getKey()));
    assertThrownOut(connected(server), peer -> peer.send(1, never), "before the set-up");
    assertThrownOut(
        connected(server), peer -> peer.send(0, "0a 47455420 0100"), "another protocol");
    assertThrownOut(connected(server), peer -> peer.send(0, "0a 43414c4c 0200"), "version 2");
    assertThrownOut(connected(server), peer -> peer.send(0, "0a 43414c4c 0100 00000000"), "range");

    assertWorks(bystander);
    assertEquals(0, open.ends.get());
    awaitCount(server, CallCounter.PEERS, 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
  }

  @Test
  void randomFramesNeverMakeTheServerThrow() {
    RdmaServer server =
        rig.serve(basics().onDuplex(CHAT, lines -> lines).onUpload(LAST_LINE, all -> all.last()));
    Random random = new Random(1);
    List<String> openings =
        List.of(
            "01" + id(NEVER),
            "03" + id(CHAT) + int64(1),
            "03" + id(LAST_LINE) + int64(2),
            "33" + id(CHAT),
            "21" + id(ECHO));
    for (int round = 0; round < 25; round++) {
      RawPeer peer = greeted(server);
      for (int i = 0; i < 12; i++) {
        byte[] tail = new byte[random.nextInt(24)];
        random.nextBytes(tail);
        String head =
            i < 3 ? openings.get(random.nextInt(3 + i)) : "0" + "456789e".charAt(random.nextInt(7));
        peer.send(1 + 2 * (i % 3), head + HexFormat.of().formatHex(tail));
      }
      peer.close();
      RdmaException cause = peer.awaitClosed();
      assertTrue(
          cause == null || cause.reason() == Reason.PROTOCOL_VIOLATION, String.valueOf(cause));
    }
    assertWorks(rig.connect(server));
  }

  @Test
  void aClientThatIgnoresTheLimitOnOpenCallsIsRefused() {
    RawPeer peer = connected(rig.serve(basics().maxOpenCallsPerPeer(1))).send(0, SETUP);
    assertEquals(frame(0, "0a 43414c4c 0100 01000000" + OFFERING), peer.take());
    peer.send(1, "01" + id(NEVER)).send(3, "01" + id(NEVER));
    assertTrue(peer.take().startsWith(frame(3, "07 04 00")));
  }

  @Test
  void aConnectionThatIsEstablishedAfterItsServerClosedGetsNoSession() {
    RdmaServer server = rig.serve(basics());
    server.drain().block(PATIENCE);
    listener = rig.serverSide().listen(rig.setup.engine().newAddress(), Probe.events(server));
    RawPeer late = new RawPeer();
    rig.clientSide().connect(listener.address().toString(), late);
    assertTrue(late.awaitClosed().getMessage().contains("server was closed"));
    assertEquals(0, server.count(CallCounter.PEERS) + server.count(CallCounter.PEERS_REFUSED));
  }

  @Test
  void aPeerThatNeverIntroducesItselfIsDropped() {
    Duration brief = Duration.ofMillis(20);
    RawPeer silentClient = connected(rig.serve(basics().setupTimeout(brief)));
    assertEquals(Reason.TIMED_OUT, silentClient.awaitClosed().reason());

    RdmaClient client = clientOf(new RawPeer(), RdmaClient.builder().setupTimeout(brief));
    assertFails(Reason.TIMED_OUT, false, "setupTimeout", client.request(ECHO, ""));
  }

  @Test
  void aServerThatSendsMoreThanTheDemandLosesItsConnection() {
    RawPeer server = new RawPeer();
    Recorder<Long> stream =
        Recorder.of(clientOf(server, RdmaClient.builder()).stream(COUNT, 9L), 1);
    server.take();
    server.send(0, SETUP).take();
    server.send(1, "04" + int64(1)).send(1, "04" + int64(2));

    assertFails(Reason.PROTOCOL_VIOLATION, true, "than were asked", Mono.error(stream.awaitEnd()));
    assertEquals(List.of(1L), List.copyOf(stream.values));
  }

  private RdmaClient clientOf(RawPeer server, ClientBuilder builder) {
    listener = rig.serverSide().listen(rig.setup.engine().newAddress(), server);
    Duration once = Duration.ofHours(1);
    return rig.connect(builder.minBackoff(once).maxBackoff(once), listener.address().toString());
  }

  private RawPeer connected(RdmaServer server) {
    RawPeer peer = new RawPeer();
    rig.clientSide().connect(server.address().toString(), peer);
    return peer;
  }

  private RawPeer greeted(RdmaServer server) {
    RawPeer peer = connected(server).send(0, SETUP);
    assertEquals(frame(0, SETUP + OFFERING), peer.take());
    return peer;
  }

  private static void assertThrownOut(RawPeer peer, Consumer<RawPeer> breach, String text) {
    breach.accept(peer);
    RdmaException cause = peer.awaitClosed();
    assertEquals(Reason.PROTOCOL_VIOLATION, cause.reason(), cause.getMessage());
    assertTrue(cause.getMessage().contains(text), cause.getMessage());
  }
}
