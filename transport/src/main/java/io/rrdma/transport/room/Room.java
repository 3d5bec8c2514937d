package io.rrdma.transport.room;

import io.rrdma.transport.link.FixedBuffer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.engine.Pages;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Private memory for one message, from a {@link RoomPool}. */
public final class Room extends ReadyTask implements Lender {
  public final UnsafeBuffer bytes;

  /** How much of it has been written, and so takes memory. */
  int residentBytes;

  /** What it counts against the pool's limit on spares. */
  int spareBytes;

  private final RoomPool pool;
  private final @Nullable Pages pages;

  Room(RoomPool pool, byte[] array) {
    this.pool = pool;
    pages = null;
    bytes = new FixedBuffer(array);
  }

  Room(RoomPool pool, Pages pages) {
    this.pool = pool;
    this.pages = pages;
    bytes = new FixedBuffer(pages.memory().asByteBuffer());
  }

  /** Notes that the first so many bytes are written. */
  public void use(int length) {
    residentBytes = Math.max(residentBytes, length);
  }

  /** Gives it back, on the loop. */
  public void release() {
    pool.release(this);
  }

  @Override
  public void onLoanEnded(int offset, long ticket) {
    if (pool.loop.isClosed()) {
      free();
    } else {
      pool.loop.schedule(this); // Also on the loop, where the handler may still be reading.
    }
  }

  @Override
  protected void onReady() {
    release();
  }

  void free() {
    if (pages != null) {
      pages.free();
    }
  }
}
