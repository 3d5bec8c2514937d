package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.OwnPool;
import io.rrdma.verbs.engine.SharedFiles;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a pool for a connection's large messages on shm. It makes one for the first, replaces it
 * when the traffic has outgrown it, and gives it up when idle. The peer must map a pool before a
 * message in it is named, so one that it cannot map loses nothing.
 */
public final class PoolWriter {
  /** The pool is full, and the agenda will hear when it is not. */
  static final int WAIT = -1;

  /** This message must go in fragments. */
  static final int UNPOOLED = -2;

  /** The room that the send must have for {@link #take}: a new pool's frame, and a message's. */
  static final int FRAME_BYTES = Frames.POOL_BYTES + Frames.HEADER_BYTES + Frames.POOLED_BYTES;

  /** Up to this length, fragments are there sooner than the peer has mapped a new pool. */
  private static final int MOST_UNWAITING_BYTES = 128 << 10;

  /** A pool that has gone round so often since the last tick serves a stream. */
  private static final int BUSY_LAPS = 8;

  /** A message that others have passed for so many laps stops waiting for a slot. */
  private static final int MOST_LAPS_PASSED = 2;

  private static final long TICK_NS = 1_000_000_000;

  private final Supplier<SharedFiles> files;
  private final SendQueue queue;
  private final Agenda agenda;
  private final Quota quota;
  private final LoopTimer timer;
  private @Nullable OwnPool pool;

  /** Messages in the pool that have not been named yet, and so keep it in place. */
  private int unnamed;

  private int copied;
  private int lapsAtTick;
  private int passedLength;
  private int passedAtLap;
  private boolean waiting;
  private boolean used;
  private boolean refused;
  private boolean overdue;

  public PoolWriter(
      Supplier<SharedFiles> files, SendQueue queue, Agenda agenda, Quota quota, Loop loop) {
    this.files = files;
    this.queue = queue;
    this.agenda = agenda;
    this.quota = quota;
    timer = loop.timer(this::tick);
  }

  /** Tells the agenda if the peer has made the change that was waited for. */
  public void look() {
    if (waiting && pool != null && !pool.awaitsWord()) {
      wake();
    }
  }

  /** Prepares for the next message, if this turn has copied just one into the pool. */
  public void onTurnEnded() {
    if (copied == 1 && pool != null) {
      pool.takeLines();
    }
    copied = 0;
  }

  public void close() {
    timer.cancel();
    drop();
  }

  @Override
  public String toString() {
    OwnPool seen = pool;
    return "pool=" + (seen == null ? 0 : seen.bytes.capacity());
  }

  /**
   * Returns the offset of a slot in {@link #pool}, {@link #WAIT} or {@link #UNPOOLED}.
   *
   * @param mayLinger whether the message could wait in its slot for the peer to map the pool
   */
  int take(int length, boolean mayLinger) {
    used = true;
    look();
    OwnPool own = pool;
    if (own == null) {
      replace(OwnPool.leastBytes(length));
    } else if (own.laps() - lapsAtTick >= BUSY_LAPS
        && own.bytes.capacity() < OwnPool.fullBytes(length)) {
      replace(OwnPool.fullBytes(length));
    }
    return takeSlot(length, mayLinger);
  }

  OwnPool pool() {
    return Objects.requireNonNull(pool);
  }

  /** Whether messages in the pool may be named. */
  boolean isAttached() {
    return pool().isAttached();
  }

  /** Whether the peer has had its time to map the pool. */
  boolean isOverdue() {
    return overdue;
  }

  /** Names a message in the reserved frame, which leaves at once so that both ends can work. */
  void name(int type, int stream, int offset, int length, long ticket) {
    long body = queue.commit(type, stream, Frames.POOLED_BYTES);
    Frames.putPooled(body, offset, length, ticket);
    queue.postEarly();
  }

  /** A claim does not count, since its writer may leave most of it untouched. */
  void onCopied() {
    copied++;
  }

  void countUnnamed(int change) {
    unnamed += change;
  }

  private int takeSlot(int length, boolean mayLinger) {
    OwnPool own = pool;
    if (own == null) {
      return UNPOOLED;
    } else if (own.isAttached()) {
      return takeOrWait(own, length, mayLinger);
    } else if (overdue || length <= MOST_UNWAITING_BYTES) {
      return UNPOOLED;
    }
    int offset = mayLinger ? own.take(length) : OwnPool.NO_SLOT;
    return offset == OwnPool.NO_SLOT ? WAIT : offset;
  }

  private int takeOrWait(OwnPool own, int length, boolean mayLinger) {
    int offset = own.take(length);
    if (offset == OwnPool.NO_SLOT) {
      if (own.askForWord() && waiting) {
        wake(); // The answer to the last request came since the look, and is now hidden.
      }
      offset = own.take(length);
    }
    if (offset != OwnPool.NO_SLOT) {
      passedLength = length >= passedLength ? 0 : passedLength;
      return offset;
    }
    int better = own.betterBytes(length);
    if (better > 0 && replace(better)) {
      return takeSlot(length, mayLinger);
    }
    if (length > passedLength) {
      passedLength = length;
      passedAtLap = own.laps();
    }
    if (length == passedLength && own.laps() - passedAtLap >= MOST_LAPS_PASSED) {
      passedLength = 0;
      return UNPOOLED;
    }
    // The last unread message may have gone since the refusal, with no word to come after it.
    if (!own.hasUnread()) {
      offset = own.take(length);
      return offset == OwnPool.NO_SLOT ? UNPOOLED : offset;
    }
    waiting = true;
    return WAIT;
  }

  private boolean replace(int bytes) {
    if (refused || unnamed > 0) {
      return false;
    }
    SharedFiles.Made file = quota.hasRoomFor(bytes) ? files.get().make(bytes) : null;
    if (!timer.isSet() || file != null) {
      timer.set(TICK_NS);
    }
    refused = file == null;
    if (file == null) {
      return false;
    }
    drop();
    OwnPool made = new OwnPool(file);
    quota.add(bytes);
    pool = made;
    overdue = false;
    lapsAtTick = passedLength = 0;
    made.askForWord();
    waiting = true;
    announce(made.number);
    return true;
  }

  private void tick() {
    refused = false;
    OwnPool own = pool;
    if (own == null) {
      return;
    }
    lapsAtTick = own.laps();
    passedLength = 0;
    if (!own.isAttached() && !overdue) {
      overdue = true;
      wake();
    }
    if (!used && unnamed == 0 && !own.hasUnread() && queue.reserveUnasked(Frames.POOL_BYTES)) {
      drop();
      announce(0);
      wake();
    } else {
      timer.set(TICK_NS);
    }
    used = false;
  }

  private void announce(int number) {
    Frames.putInt(queue.commit(Frames.POOL, 0, Frames.POOL_BYTES), number);
    agenda.flushLater();
  }

  private void wake() {
    waiting = false;
    agenda.onRoomMade();
  }

  private void drop() {
    OwnPool old = pool;
    pool = null;
    if (old != null) {
      files.get().withdraw(old.number);
      quota.add(-old.bytes.capacity());
      old.free();
    }
  }
}
