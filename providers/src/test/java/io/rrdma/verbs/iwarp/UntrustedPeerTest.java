package io.rrdma.verbs.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.iwarp.wire.Frames;
import io.rrdma.verbs.iwarp.wire.Terminate;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A bad FPDU ends its own connection with the right Terminate, and places nothing. */
@Tag("host")
class UntrustedPeerTest {
  private static final byte[] ONES = Frames.hex("01".repeat(8));

  private final Node node = new Node();
  private final Memory memory = node.memory;
  private final InetSocketAddress address = Node.addressOf(node.listen());
  private Node.End bystander;
  private RawPeer peer;
  private Frames frames;
  private Node.End victim;

  @BeforeEach
  void connect() throws IOException {
    bystander = node.connect(address);
    node.nextAccepted().established.join();
    peer = new RawPeer(address);
    peer.ask(RawPeer.AS_SIW);
    frames = peer.frames;
    victim = node.nextAccepted();
  }

  @AfterEach
  void theListenerAndOtherConnectionsGoOn() throws IOException {
    try (node) {
      peer.close();
      MemoryRegion source = memory.readOnly;
      bystander.established.join();
      bystander.queuePair.post(
          new SendRequest()
              .read(2, source.address(), source.remoteKey())
              .segment(memory.granted, 0, 8));
      assertEquals(Completion.Status.SUCCESS, bystander.completion().status());
      node.connect(address).established.join();
    }
  }

  @Test
  void aWrongCrc() throws IOException {
    byte[] write = writeTo(memory.granted, 0);
    write[write.length - 1] ^= 1;
    assertEnds(Terminate.BAD_CRC, Reason.PROTOCOL_VIOLATION, write);
  }

  @Test
  void aWrongSequenceNumber() throws IOException {
    frames.send(ONES);
    assertEnds(Terminate.BAD_SEQUENCE_NUMBER, Reason.PROTOCOL_VIOLATION, frames.send(ONES));
  }

  @Test
  void aWrongOffset() throws IOException {
    assertEnds(Terminate.BAD_MESSAGE_OFFSET, Reason.PROTOCOL_VIOLATION, frames.send(ONES, 8, true));
  }

  @Test
  void aSendLongerThanItsReceive() throws IOException {
    byte[] send = frames.send(Frames.hex("01".repeat(65)));
    assertEnds(Terminate.MESSAGE_TOO_LONG, Reason.MESSAGE_TOO_LARGE, send);
  }

  @Test
  void aSendWithNoReceive() throws IOException {
    assertEnds(
        Terminate.NO_RECEIVE_POSTED,
        Reason.PROTOCOL_VIOLATION,
        frames.send(new byte[0]),
        frames.send(ONES));
  }

  @Test
  void aWriteWithAWrongKey() throws IOException {
    byte[] write = frames.write(~memory.granted.remoteKey(), memory.granted.address(), ONES, true);
    assertEnds(Terminate.KEY_INVALID, Reason.ACCESS_DENIED, write, writeTo(memory.granted, 0));
  }

  @Test
  void aWriteOneBytePastItsRegion() throws IOException {
    assertEnds(
        Terminate.OUT_OF_BOUNDS, Reason.ACCESS_DENIED, writeTo(memory.granted, Memory.PART - 7));
  }

  @Test
  void aWriteOneByteBeforeItsRegion() throws IOException {
    assertEnds(Terminate.OUT_OF_BOUNDS, Reason.ACCESS_DENIED, writeTo(memory.granted, -1));
  }

  @Test
  void aWriteWithoutTheRight() throws IOException {
    assertEnds(Terminate.ACCESS_DENIED, Reason.ACCESS_DENIED, writeTo(memory.readOnly, 0));
  }

  @Test
  void aWriteIntoAnotherDomain() throws IOException {
    assertEnds(
        Terminate.KEY_OF_ANOTHER_STREAM, Reason.ACCESS_DENIED, writeTo(memory.ofAnotherDomain, 0));
  }

  @Test
  void aReadWithAWrongKey() throws IOException {
    byte[] read = frames.read(~memory.granted.remoteKey(), memory.granted.address(), 8);
    assertEnds(Terminate.SOURCE_KEY_INVALID, Reason.ACCESS_DENIED, read);
  }

  @Test
  void aReadPastItsRegion() throws IOException {
    assertEnds(
        Terminate.SOURCE_OUT_OF_BOUNDS,
        Reason.ACCESS_DENIED,
        readOf(memory.granted, Memory.PART + 1));
  }

  @Test
  void aReadOfFourGibibytes() throws IOException {
    assertEnds(Terminate.SOURCE_OUT_OF_BOUNDS, Reason.ACCESS_DENIED, readOf(memory.granted, -1));
  }

  @Test
  void aReadWithoutTheRight() throws IOException {
    assertEnds(Terminate.ACCESS_DENIED, Reason.ACCESS_DENIED, readOf(memory.receives, 8));
  }

  @Test
  void aResponseToNoRead() throws IOException {
    byte[] response =
        frames.readResponse(memory.receives.localKey(), memory.receives.address(), ONES, true);
    assertEnds(Terminate.KEY_INVALID, Reason.PROTOCOL_VIOLATION, response);
  }

  @Test
  void aResponseBesideItsReadsSink() throws IOException {
    MemoryRegion sink = awaitRead();
    byte[] response = frames.readResponse(sink.localKey(), sink.address() + 8, ONES, true);
    assertEnds(Terminate.KEY_INVALID, Reason.PROTOCOL_VIOLATION, response);
  }

  @Test
  void aWriteWithTheKeyOfAReadsSink() throws IOException {
    assertEnds(Terminate.ACCESS_DENIED, Reason.ACCESS_DENIED, writeTo(awaitRead(), 0));
  }

  @Test
  void anAtomicFromAPeerThatIsNotOurs() throws IOException {
    MemoryRegion word = memory.granted;
    byte[] add =
        frames.of(
            (out, msn) -> out.atomicRequest(msn, false, 1, word.remoteKey(), word.address(), 1, 0));
    assertEnds(Terminate.UNEXPECTED_OPCODE, Reason.PROTOCOL_VIOLATION, add);
  }

  @Test
  void moreReadsThanWereAgreed() throws IOException {
    MemoryRegion large =
        memory.domain.register(Arena.ofAuto().allocate(1 << 20), Set.of(MemoryAccess.REMOTE_READ));
    peer.write(readOf(large, 1 << 20), readOf(large, 1 << 20), readOf(large, 1 << 20));
    assertEquals("terminate " + Terminate.STREAM_CATASTROPHE, peer.hearOut().getLast());
    assertEquals(Reason.PROTOCOL_VIOLATION, victim.reason());
  }

  @Test
  void aTerminateIsReportedAndNotAnswered() throws IOException {
    peer.write(frames.of((out, msn) -> out.terminate(msn, Terminate.BAD_CRC, new byte[0])));
    assertEquals(List.of(), peer.hearOut());
    String message = victim.ended.join().orElseThrow().getMessage();
    assertTrue(message.contains("bad crc"), message);
  }

  @Test
  void aCloseInMidMessageIsALoss() throws IOException {
    peer.write(Arrays.copyOf(frames.send(ONES), 25));
    peer.close();
    assertEquals(Reason.CONNECTION_LOST, victim.reason());
    assertEquals(Completion.Status.FLUSHED, victim.completion().status());
    assertTrue(memory.isUntouched());
  }

  @Test
  void aPeerThatStopsReadingHoldsUpOnlyItself() throws IOException {
    MemoryRegion large = memory.domain.register(Arena.ofAuto().allocate(64 << 20), Set.of());
    peer.write(frames.send(new byte[0]));
    victim.completion();
    victim.queuePair.post(new SendRequest().write(3, 0, 1).segment(large, 0, 64 << 20));
    peer.readFpdu();
    assertEquals(0, victim.completions.poll(_ -> {}, 1));
    assertFalse(victim.ended.isDone());
    node.connect(address).established.join();
  }

  /** Has the victim ask for 8 bytes, and returns the region at whose start they belong. */
  private MemoryRegion awaitRead() throws IOException {
    peer.write(frames.send(new byte[0]));
    victim.completion();
    victim.queuePair.post(new SendRequest().read(3, 0, 1).segment(memory.receives, 0, 8));
    peer.readFpdu();
    return memory.receives;
  }

  private byte[] writeTo(MemoryRegion region, long offset) {
    return frames.write(region.remoteKey(), region.address() + offset, ONES, true);
  }

  private byte[] readOf(MemoryRegion region, int length) {
    return frames.read(region.remoteKey(), region.address(), length);
  }

  private void assertEnds(Terminate terminate, Reason reason, byte[]... fpdus) throws IOException {
    peer.write(fpdus);
    assertEquals(List.of("terminate " + terminate), peer.hearOut());
    assertEquals(reason, victim.reason());
    assertTrue(memory.isUntouched());
  }
}
