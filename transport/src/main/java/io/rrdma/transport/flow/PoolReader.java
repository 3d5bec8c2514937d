package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.room.PeerPool;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.SharedFiles;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the messages that a peer on shm has left in its pool. */
public final class PoolReader {
  /** Makes the connection send something, so that a peer that waits looks at its pool again. */
  public interface Voice {
    /** On the loop. */
    void speakNow();

    /** On any thread. */
    void speakSoon();
  }

  private final Supplier<SharedFiles> files;
  private final Receiver receiver;
  private final Keeper keeper;
  private final Voice voice;
  private @Nullable PeerPool pool;

  public PoolReader(Supplier<SharedFiles> files, Receiver receiver, Keeper keeper, Voice voice) {
    this.files = files;
    this.receiver = receiver;
    this.keeper = keeper;
    this.voice = voice;
  }

  /** Leaves the pool. Kept messages stay. */
  public void close() {
    PeerPool old = pool;
    pool = null;
    if (old != null) {
      old.leave();
    }
  }

  /**
   * Goes over to the peer's next pool, or with 0 to none. One that cannot be mapped is not used.
   */
  void onPool(int number) {
    close();
    Pages pages = number == 0 ? null : files.get().adopt(number);
    if (pages == null) {
      return;
    } else if (!PeerPool.isPlausible(pages.memory().byteSize())) {
      pages.free();
      throw Frames.violation("it named a pool of " + pages.memory().byteSize() + " bytes");
    }
    PeerPool adopted = new PeerPool(pages, keeper.quota(), voice::speakSoon);
    pool = adopted;
    if (adopted.attach()) {
      voice.speakNow();
    }
  }

  /** The pool, if it has such a slot. */
  PeerPool require(int offset, int length) {
    PeerPool from = pool;
    if (from == null || length < 0 || !from.holds(offset, length)) {
      throw Frames.violation("it named bytes that are not in its pool");
    }
    return from;
  }

  void giveBack(PeerPool from, int offset, long ticket) {
    if (from.giveBack(offset, ticket)) {
      voice.speakNow();
    }
  }

  /** {@code wanted} is false for a message that has been reported as dropped. */
  void onMessage(int stream, int offset, int length, long ticket, boolean wanted) {
    PeerPool from = require(offset, length);
    boolean kept =
        wanted && keeper.deliver(receiver, stream, from.bytes, offset, length, from, ticket);
    if (!kept || from.onHandled()) {
      giveBack(from, offset, ticket);
    }
  }
}
