package io.rrdma.verbs.iwarp;

import static io.rrdma.verbs.iwarp.wire.MpaFrame.CRC;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.ENHANCED;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.MARKERS;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.NOT_NEGOTIATED;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.PEER_TO_PEER;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_READ;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_SEND;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.READY_BY_WRITE;
import static io.rrdma.verbs.iwarp.wire.MpaFrame.REJECTED;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.iwarp.wire.Transcript;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The MPA handshake and the first FPDUs, with our own peers and with others. */
@Tag("host")
class NegotiationTest {
  private static final byte[] NONE = {};

  @AutoClose private final Node node = new Node();
  private RawPeer peer;
  private Node.End end;

  @AfterEach
  void closePeer() throws IOException {
    if (peer != null) {
      peer.close();
    }
  }

  @Test
  void twoOfOurPeersRecogniseEachOtherAndKeepThePrivateData() {
    Node.End client = node.connect(Node.addressOf(node.listen()));
    Node.End server = node.nextAccepted();
    assertArrayEquals(Node.TERMS.privateData(), server.asked.privateData());
    assertArrayEquals(Node.TERMS.privateData(), client.established.join().privateData());
    server.established.join();
    for (Node.End own : List.of(client, server)) {
      assertTrue(own.queuePair.supports(Capability.ATOMICS));
      assertTrue(own.queuePair.supports(Capability.IMMEDIATE_DATA));
    }
  }

  @Test
  void aResponderIsSilentUntilTheFirstFpdu() throws IOException {
    MpaFrame reply = ask(RawPeer.AS_SIW);
    assertEquals(CRC | ENHANCED, reply.flags());
    assertEquals(0, reply.ready());
    end = node.nextAccepted();
    end.established.join();
    end.queuePair.post(new SendRequest().send(2).segment(node.memory.granted, 0, 1));
    assertEquals(0, end.completions.poll(_ -> {}, 1));
    assertEquals(0, peer.socket.getInputStream().available());
    peer.write(peer.frames.send(new byte[3]));
    assertEquals(List.of("send 0 true false 00"), Transcript.of(peer.readFpdu()));
    assertIsStranger();
  }

  @Test
  void servesRevisionOne() throws IOException {
    MpaFrame reply = ask(new MpaFrame(0, 1, 0, 0, 0, new byte[] {1, 2, 3, 4, 5}));
    assertEquals(1, reply.revision());
    assertEquals(CRC, reply.flags());
    assertArrayEquals(Node.TERMS.privateData(), reply.privateData());
    end = node.nextAccepted();
    assertArrayEquals(new byte[] {1, 2, 3, 4, 5}, end.asked.privateData());
    peer.write(peer.frames.send(new byte[3]));
    assertEquals(3, end.completion().length());
  }

  @Test
  void leavesOpenTheDepthsThatThePeerLeavesOpen() throws IOException {
    MpaFrame reply = ask(new MpaFrame(ENHANCED, 2, 0, 5, NOT_NEGOTIATED, NONE));
    assertEquals(NOT_NEGOTIATED, reply.inboundReads());
    assertEquals(2, reply.outboundReads());
    assertEquals(5, node.nextAccepted().asked.initiatorDepth());
  }

  @Test
  void rejectsAPeerThatNeedsMarkers() throws IOException {
    assertTrue(ask(new MpaFrame(MARKERS | ENHANCED, 2, 0, 1, 1, NONE)).has(REJECTED));
    peer.assertDropped();
  }

  @Test
  void aRejectionHasTheEnhancedBytesThatSiwSkips() throws IOException {
    MpaFrame reply = ask(new MpaFrame(ENHANCED, 2, 0, 1, 1, "no".getBytes(US_ASCII)));
    assertTrue(reply.has(REJECTED) && reply.has(ENHANCED));
    assertArrayEquals(new byte[] {9}, reply.privateData());
  }

  @Test
  void aReadyMessageBySendUsesNoReceive() throws IOException {
    int ready = PEER_TO_PEER | READY_BY_SEND;
    assertEquals(ready, ask(new MpaFrame(ENHANCED, 2, ready, 1, 1, NONE)).ready());
    peer.write(peer.frames.send(NONE), peer.frames.send(new byte[3]));
    assertEquals(3, node.nextAccepted().completion().length());
  }

  @Test
  void aStrangersReadyMessageByReadGetsOnlyItsResponse() throws IOException {
    ask(new MpaFrame(ENHANCED, 2, PEER_TO_PEER | READY_BY_READ, 1, 1, NONE));
    peer.write(peer.frames.read(1, 0, 0));
    assertEquals(List.of("response 256 4096 true"), Transcript.of(peer.readFpdu()));
    end = node.nextAccepted();
    assertIsStranger();
  }

  @Test
  void givesSiwTheEmptyWriteThatItChooses() throws IOException {
    answer(reply(PEER_TO_PEER | READY_BY_WRITE, 1, 1));
    assertEquals(List.of("write 1 0 true"), Transcript.of(peer.readFpdu()));
    assertEquals(1, end.established.join().initiatorDepth());
    assertIsStranger();
  }

  @Test
  void aStrangerThatAnswersTheReadStaysAStranger() throws IOException {
    answer(reply(PEER_TO_PEER | READY_BY_WRITE | READY_BY_READ, 1, 1));
    peer.readFpdu();
    peer.write(peer.frames.readResponse(1, 0, NONE, true));
    assertIsStranger();
  }

  @Test
  void keepsTheBytesBehindARevisionOneReply() throws IOException {
    answer(NONE);
    peer.write(encoded(new MpaFrame(0, 1, 0, 0, 0, NONE)), peer.frames.send(new byte[3]));
    assertEquals(3, end.completion().length());
    assertEquals(2, end.established.join().initiatorDepth());
  }

  @Test
  void terminatesWithoutACommonReadyMessage() throws IOException {
    answer(reply(PEER_TO_PEER | READY_BY_SEND, 1, 1));
    assertEquals(List.of("terminate NO_COMMON_READY_MESSAGE"), peer.hearOut());
    assertEquals(Reason.PROTOCOL_VIOLATION, end.reason());
  }

  @Test
  void terminatesIfThePeerWillReadMoreThanItCanServe() throws IOException {
    answer(reply(0, 1, 129));
    assertEquals(List.of("terminate TOO_FEW_READ_RESOURCES"), peer.hearOut());
  }

  @Test
  void refusesAServerThatNeedsMarkers() throws IOException {
    answer(encoded(new MpaFrame(MARKERS, 1, 0, 0, 0, NONE)));
    assertEquals(Reason.UNSUPPORTED, end.reason());
  }

  @Test
  void saysWhenTheServerSpeaksAnotherProtocol() throws IOException {
    answer("SSH-2.0-".getBytes(US_ASCII));
    assertEquals(Reason.PROTOCOL_VIOLATION, end.reason());
  }

  private void assertIsStranger() {
    end.established.join();
    assertFalse(end.queuePair.supports(Capability.ATOMICS));
    assertThrows(
        UnsupportedCapabilityException.class,
        () -> end.queuePair.post(new SendRequest().send(3).immediate(1)));
  }

  private MpaFrame ask(MpaFrame request) throws IOException {
    peer = new RawPeer(Node.addressOf(node.listen()));
    return peer.ask(request);
  }

  private void answer(byte[] bytes) throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      end = node.connect((InetSocketAddress) server.getLocalSocketAddress());
      peer = new RawPeer(server.accept());
    }
    MpaFrame request = peer.read(MpaFrame.Kind.REQUEST);
    assertEquals(CRC | ENHANCED, request.flags());
    assertArrayEquals(Node.TERMS.privateData(), request.privateData());
    peer.write(bytes);
  }

  private static byte[] reply(int ready, int inboundReads, int outboundReads) {
    return encoded(new MpaFrame(CRC | ENHANCED, 2, ready, inboundReads, outboundReads, NONE));
  }

  private static byte[] encoded(MpaFrame reply) {
    return reply.encode(MpaFrame.Kind.REPLY).array();
  }
}
