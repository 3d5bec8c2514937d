package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Wakes a peer port. Any thread may call, even after the rings' end, so the flag is reached through
 * its segment and not by address.
 */
final class PeerBell implements Runnable {
  private static final VarHandle FLAG = JAVA_INT.varHandle();
  private static final long ASLEEP = Layout.READER_ASLEEP;

  /** Not the heap's, which would need a copy, and outside the limit on direct memory. */
  private static final ByteBuffer WAKE_UP =
      Arena.global().allocate(1).fill(Doorway.WAKE_UP).asByteBuffer();

  private final MemorySegment lane;
  private final WritableByteChannel socket;
  private final ByteBuffer signal = WAKE_UP.duplicate();

  /** Whoever raises it from 0 writes for all, so that none waits for the socket's lock. */
  private final AtomicInteger owed = new AtomicInteger();

  PeerBell(MemorySegment lane, WritableByteChannel socket) {
    this.lane = lane;
    this.socket = socket;
  }

  /** Wakes the lane's reader if it sleeps, ahead of the record that it is to read. */
  @Override
  public void run() {
    if (takeFlag()) {
      try {
        ring();
      } catch (RuntimeException | Error e) {
        FLAG.setVolatile(lane, ASLEEP, 1); // The record's writer wakes it then.
        throw e;
      }
    }
  }

  /** Sends a wake-up, or leaves that to a thread that is sending one. */
  void ring() {
    if (owed.getAndIncrement() != 0) {
      return;
    }
    try {
      do {
        socket.write(signal.clear());
      } while (owed.decrementAndGet() != 0);
    } catch (IOException e) {
      owed.set(0); // The end of the stream follows, and is handled there.
    } catch (RuntimeException | Error e) {
      owed.set(0);
      throw e;
    }
  }

  private boolean takeFlag() {
    try {
      return (int) FLAG.getVolatile(lane, ASLEEP) != 0
          && (int) FLAG.getAndSet(lane, ASLEEP, 0) != 0;
    } catch (IllegalStateException closed) {
      return false;
    }
  }
}
