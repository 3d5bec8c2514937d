package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerBellTest {
  private final Arena arena = Arena.ofShared();
  private final MemorySegment lane = arena.allocate(Layout.LANE_BYTES, 64);
  private final ShmRing.Writer writer = new ShmRing.Writer(lane);
  private SocketChannel near;
  private SocketChannel far;
  private PeerBell bell;

  @BeforeEach
  void connect(@TempDir Path directory) throws IOException {
    try (ServerSocketChannel door = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      door.bind(UnixDomainSocketAddress.of(directory.resolve("s")));
      near = SocketChannel.open(door.getLocalAddress());
      far = door.accept();
    }
    near.configureBlocking(false);
    far.configureBlocking(false);
    bell = new PeerBell(lane, near);
  }

  @AfterEach
  void close() throws IOException {
    near.close();
    far.close();
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }

  @Test
  void onlyASleeperIsWokenAndOnlyOnce() throws IOException {
    bell.run();
    assertEquals(0, signals());
    writer.setFlag(Layout.READER_ASLEEP, true);
    bell.run();
    bell.run();
    assertEquals(1, signals());
    assertFalse(writer.mustWakeReader());
  }

  @Test
  void anInterruptedThreadLeavesTheSocketOpen() throws IOException {
    writer.setFlag(Layout.READER_ASLEEP, true);
    Thread.currentThread().interrupt();
    bell.run();
    assertTrue(Thread.interrupted());
    assertTrue(near.isOpen());
    assertEquals(1, signals());
  }

  @Test
  void ringingAfterTheEndDoesNothing() throws IOException {
    writer.setFlag(Layout.READER_ASLEEP, true);
    near.close();
    bell.run();
    arena.close();
    bell.run();
    assertEquals(-1, signals());
  }

  private int signals() throws IOException {
    return far.read(ByteBuffer.allocate(8));
  }
}
