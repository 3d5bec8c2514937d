package io.rrdma.verbs.iwarp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Conversation;
import io.rrdma.testing.Conversation.Side;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each end of the engine against the other's recorded TCP bytes. */
@Tag("host")
class RecordedIwarpTest {
  private static final int IMMEDIATE = 0x01020304;
  private static final int UNKNOWN_KEY = 0;

  @AutoClose private final Node node = new Node();

  @Test
  void theResponderSpeaksVersionOne() throws IOException {
    try (RawPeer peer = new RawPeer(Node.addressOf(node.listen()))) {
      new Conversation("1/iwarp-opening.txt").play(Side.CLIENT, over(peer));
      Node.End server = node.nextAccepted();
      assertArrayEquals(Node.TERMS.privateData(), server.asked.privateData());

      new Conversation("1/iwarp-messages.txt").play(Side.CLIENT, over(peer));
      Completion received = server.completion();
      assertEquals(IMMEDIATE, received.immediate());
      MemorySegment bytes = node.memory.receives.memory().asSlice(0, received.length());
      assertEquals("hello", new String(bytes.toArray(JAVA_BYTE), US_ASCII));
      assertEquals(Reason.ACCESS_DENIED, server.reason());
    }
  }

  @Test
  void theInitiatorSpeaksVersionOne() throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Node.End client = node.connect((InetSocketAddress) listener.getLocalSocketAddress());
      try (RawPeer peer = new RawPeer(listener.accept())) {
        new Conversation("1/iwarp-opening.txt").play(Side.SERVER, over(peer));
        assertArrayEquals(Node.TERMS.privateData(), client.established.join().privateData());
        assertTrue(client.queuePair.supports(Capability.ATOMICS));

        node.memory.granted.memory().setString(0, "hello");
        client.queuePair.post(
            new SendRequest().send(1).segment(node.memory.granted, 0, 5).immediate(IMMEDIATE));
        client.queuePair.post(
            new SendRequest().write(2, 0x2000, UNKNOWN_KEY).segment(node.memory.granted, 0, 4));
        new Conversation("1/iwarp-messages.txt").play(Side.SERVER, over(peer));
        assertEquals(Reason.ACCESS_DENIED, client.reason());
      }
    }
  }

  private static Conversation.Wire over(RawPeer peer) {
    return new Conversation.Wire() {
      @Override
      public void say(byte[] line) throws IOException {
        peer.write(line);
      }

      @Override
      public byte[] hear(int expectedBytes) throws IOException {
        return peer.socket.getInputStream().readNBytes(expectedBytes);
      }
    };
  }
}
