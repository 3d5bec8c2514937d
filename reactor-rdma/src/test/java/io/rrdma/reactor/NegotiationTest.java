package io.rrdma.reactor;

import static io.rrdma.reactor.RawPeer.SETUP;
import static io.rrdma.reactor.RawPeer.frame;
import static io.rrdma.reactor.RawPeer.id;
import static io.rrdma.reactor.RawPeer.int64;
import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.session.Probe;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** Ends that speak made-up versions and features, with each other and with version 1 peers. */
class NegotiationTest extends RigTest {
  private static final CallTerms LATER = new CallTerms(3, 0b0111);
  private static final String OFFER = "0300" + int64(0b0111);

  NegotiationTest() {
    super(Setup.plain());
  }

  @ParameterizedTest
  @CsvSource({
    "3, 7, 2, 14, 2, 6",
    "1, 1, 65535, -1, 1, 1",
    "2, -1, 2, -9223372036854775808, 2, -9223372036854775808",
    "2, 1, 4, 2, 2, 0",
    "1, 1, 1, 2, 1, 0",
    "1, 0, 3, 7, 1, 0",
    "3, 7, 1, 0, 1, 0"
  })
  void bothEndsKeepTheLowerVersionAndTheSharedFeatures(
      int serverVersion,
      long serverBits,
      int clientVersion,
      long clientBits,
      int version,
      long bits) {
    RdmaServer server = serve(new CallTerms(serverVersion, serverBits));
    RdmaClient client = rig.connect(speaking(new CallTerms(clientVersion, clientBits)), server);
    assertWorks(client);

    assertEquals(new CallTerms(version, bits), Probe.session(client).terms());
    assertEquals(new CallTerms(version, bits), Probe.session(server).terms());
    assertEquals("", client.connect().block(PATIENCE).credentials());
    assertEquals("pw", Probe.session(server).peer().credentials());
  }

  @Test
  void aLaterServerServesAVersionOneClient() {
    RdmaServer server = serve(LATER);
    RawPeer client = greeted(server);
    client.send(1, "01 092c79e8f80e559e 6869");
    assertEquals(frame(1, "05 6869"), client.take());
    assertEquals(CallTerms.BASE, Probe.session(server).terms());
  }

  @Test
  void aLaterClientSendsAVersionOneServerNothingNew() {
    RawPeer server = new RawPeer();
    RdmaClient client = clientOf(server);
    Recorder<String> reply = Recorder.of(client.request(ECHO, "hi"), 1);
    assertEquals(frame(0, SETUP + "7077"), server.take());
    assertEquals(frame(1, "01 092c79e8f80e559e 6869"), server.send(0, SETUP).take());
    server.send(1, "05 6869");
    assertNull(reply.awaitEnd());
    assertEquals(CallTerms.BASE, Probe.session(client).terms());
  }

  @Test
  void aClientAnswersBeforeItsFirstCallAndIgnoresWhatFollowsTheOffer() {
    RawPeer server = new RawPeer();
    Recorder.of(clientOf(server).request(ECHO, ""), 1);
    server.take();
    server.send(0, SETUP + "0900" + int64(0b1101) + "ffff");
    assertEquals(frame(0, "0d 0300" + int64(0b0101)), server.take());
    assertEquals(frame(1, "01" + id(ECHO)), server.take());
  }

  @ParameterizedTest
  @CsvSource({"0300 07, cut short", "0000 0700000000000000, version 0"})
  void aMalformedOfferEndsTheConnection(String offer, String text) {
    RawPeer server = new RawPeer();
    Recorder<String> reply = Recorder.of(clientOf(server).request(ECHO, ""), 1);
    server.take();
    server.send(0, SETUP + offer);
    assertFails(Reason.PROTOCOL_VIOLATION, false, text, Mono.error(reply.awaitEnd()));
  }

  @Test
  void anAnswerThatIsNotAllowedEndsTheConnection() {
    RdmaServer server = serve(LATER);
    for (String terms : List.of("0400" + int64(1), "0300" + int64(8), "0100" + int64(0))) {
      assertThrownOut(greeted(server).send(0, "0d" + terms), "not offered");
    }
    assertThrownOut(greeted(server).send(0, "0d 0300"), "cut short");
    assertThrownOut(greeted(server).send(0, "0d" + OFFER).send(0, "0d" + OFFER), "does not allow");
    assertThrownOut(connected(server).send(0, "0d" + OFFER), "does not allow");
    RawPeer uninvited = connected(serve(CallTerms.BASE)).send(0, SETUP);
    assertThrownOut(uninvited.send(0, "0d" + OFFER), "not offered");
  }

  private RdmaServer serve(CallTerms terms) {
    ServerBuilder builder = basics();
    builder.terms = terms;
    return rig.serve(builder);
  }

  private static ClientBuilder speaking(CallTerms terms) {
    Duration once = Duration.ofHours(1);
    ClientBuilder builder = RdmaClient.builder().clearTextCredentials(true).credentials("pw");
    builder.terms = terms;
    return builder.minBackoff(once).maxBackoff(once);
  }

  private RdmaClient clientOf(RawPeer server) {
    String address = rig.setup.engine().newAddress();
    return rig.connect(
        speaking(LATER), rig.serverSide().listen(address, server).address().toString());
  }

  private RawPeer connected(RdmaServer server) {
    RawPeer peer = new RawPeer();
    rig.clientSide().connect(server.address().toString(), peer);
    return peer;
  }

  private RawPeer greeted(RdmaServer server) {
    RawPeer peer = connected(server).send(0, SETUP);
    assertEquals(frame(0, SETUP + OFFER), peer.take());
    return peer;
  }

  private static void assertThrownOut(RawPeer peer, String text) {
    RdmaException cause = peer.awaitClosed();
    assertEquals(Reason.PROTOCOL_VIOLATION, cause.reason(), cause.getMessage());
    assertTrue(cause.getMessage().contains(text), cause.getMessage());
  }
}
