package io.rrdma.transport.link;

import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.engine.SharedFiles;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link through registered buffers, as an adapter needs them.
 *
 * <pre>
 *   slab   | receive buffers, unless they are shared | own send buffer | urgent sends |
 * </pre>
 */
@SuppressWarnings("ReferenceEquality")
public class BufferLink implements Link {
  /**
   * What a link is made of.
   *
   * @param backing has at least {@link #slabBytes}
   */
  public record Gear(
      QueuePair queuePair,
      Backing backing,
      SendPool pool,
      Requests requests,
      Ledger ledger,
      Agenda agenda,
      LinkShape shape,
      WideBuffers.Supply supply) {}

  private final Backing backing;
  private final SendPool pool;
  private final Receives receives;
  private final SendBuffers buffers;
  private final WideBuffers wide;
  private final Poster poster;
  private final int places;
  private final int signalEvery;
  private final int bufferBytes;
  private final long urgentAddress;

  // Sends pass these marks in order.
  private int claimed;
  private int posted;
  private int flushed;
  private int completed;

  private int freed;
  private int urgentPosted;
  private int urgentCompleted;

  /** How many sends were signalled since the last tick because the pool had nothing for them. */
  private int forcedSignals;

  /** Makes a link whose receives the first {@link #release} posts. */
  public BufferLink(Gear gear, Receives receives) {
    this.receives = receives;
    backing = gear.backing;
    pool = gear.pool;
    places = gear.shape.places();
    signalEvery = gear.shape.signalEvery();
    bufferBytes = pool.bufferBytes;
    poster = new Poster(gear);
    buffers = new SendBuffers(gear, backing.slab().buffer(receives.slabBytes(), bufferBytes));
    wide = buffers.wide;
    urgentAddress = buffers.own.address() + bufferBytes;
  }

  public static int slabBytes(int receives, int bufferBytes) {
    return (receives + 1) * bufferBytes + LinkShape.URGENT_SLOTS * Frames.MIN_SEND_BYTES;
  }

  @Override
  public boolean hasRoom() {
    return wide.count() > 0 ? wideRooms() > 0 : claimed - completed < places && buffers.hasNarrow();
  }

  @Override
  public int wideBytes() {
    return wide.count() > 0 ? wide.bufferBytes() : 0;
  }

  @Override
  public int wideRooms() {
    return Math.max(0, wide.count() - (claimed - completed));
  }

  @Override
  public int completing() {
    return (signalEvery == 1 ? claimed : flushed - poster.unsignalled()) - completed;
  }

  @Override
  public WideBuffers wideSends() {
    return wide;
  }

  @Override
  public Receives receives() {
    return receives;
  }

  @Override
  public @Nullable SharedFiles files() {
    return null;
  }

  @Override
  public long claim() {
    return buffers.take(claimed++, completed).address();
  }

  @Override
  public long claim(int length) {
    return claim();
  }

  @Override
  public UnsafeBuffer claimed() {
    return buffers.of(claimed - 1).bytes();
  }

  @Override
  public void abandon() {
    buffers.end(--claimed);
  }

  @Override
  public void post(int length) {
    if (posted == completed && copyOut(buffers.of(posted).address(), length)) {
      flushed = ++posted;
      complete(1);
    } else {
      buffers.setLength(posted++, length);
      if (length > bufferBytes && posted - flushed >= poster.wideChain) {
        push();
      }
    }
  }

  @Override
  public void flush() {
    push();
    poster.check();
  }

  @Override
  public void push() {
    for (boolean ready = true; ready && flushed != posted; ) {
      int first = flushed;
      while (ready && flushed != posted && !poster.isChainFull()) {
        ready = chain(flushed);
        flushed += ready ? 1 : 0;
      }
      poster.postChain();
      // A stream then refills the few buffers that are in the cache, and not its whole window.
      boolean finished = wide.count() > 0 && poster.hasFinished();
      for (int send = first; send != flushed; send++) {
        if (finished || buffers.length(send) <= poster.inlineBytes) {
          buffers.giveBackEarly(send);
        }
      }
    }
  }

  @Override
  public long claimUrgent() {
    int slot = urgentPosted & (LinkShape.URGENT_SLOTS - 1);
    return urgentPosted - urgentCompleted == LinkShape.URGENT_SLOTS
        ? NO_ROOM
        : urgentAddress + (long) slot * Frames.MIN_SEND_BYTES;
  }

  @Override
  public void postUrgent() {
    poster.postUrgent(claimUrgent(), Frames.MIN_SEND_BYTES, backing.slab().key());
    urgentPosted++;
  }

  @Override
  public void onSent(long id) {
    urgentCompleted += WorkId.kind(id) == WorkId.URGENT ? 1 : 0;
    complete(poster.onCompleted(id));
  }

  @Override
  public int countFreed() {
    int count = freed;
    freed = 0;
    return count;
  }

  @Override
  public int onReceived(long id, int immediate) {
    return receives.onReceived(WorkId.slot(id));
  }

  @Override
  public void onReceiveFailed() {
    receives.onFailed();
  }

  @Override
  public UnsafeBuffer received() {
    return receives.newest();
  }

  @Override
  public int release() {
    wide.trim();
    return receives.repost();
  }

  @Override
  public void onTick() {
    forcedSignals = 0;
    if (buffers.holdsNone()) {
      backing.onQuiet();
    }
  }

  @Override
  public boolean isIdle() {
    return receives.areOver() && poster.awaitsNothing();
  }

  @Override
  public void close() {
    complete(claimed - completed);
    buffers.close();
  }

  @Override
  public String toString() {
    return "sending=" + (posted - completed) + " queued=" + (claimed - posted);
  }

  final boolean holdsNoBuffer() {
    return claimed == completed;
  }

  /** Sends bytes that nothing waits before, if the link can do so without the queue pair. */
  boolean copyOut(long address, int length) {
    return false;
  }

  /**
   * Adds a send to the chain, unless its buffer has yet to be registered. Empty sends then pass it.
   */
  private boolean chain(int send) {
    SendPool.Buffer buffer = buffers.of(send);
    int length = buffers.length(send);
    int key = buffer.key();
    int every = signalEvery;
    if (length > poster.inlineBytes) {
      backing.onUsed();
      if (buffer == buffers.own) {
        if (!backing.isReady()) {
          return false;
        }
        key = backing.slab().key();
        every = signalOwn();
      } else if (buffer.wideIndex() < 0) {
        every = Math.min(every, pool.capacity() * 5 / 8); // The rest keeps the link busy meanwhile.
      }
    }
    freed +=
        poster.add(buffer.address(), length, key, every) && length > poster.inlineBytes ? 0 : 1;
    return true;
  }

  /** The last buffer must come back by itself. If that is the rule, a pool is worth its memory. */
  private int signalOwn() {
    if (signalEvery > 1 && ++forcedSignals % places == 0) {
      pool.grow();
    }
    return 1;
  }

  private void complete(int sends) {
    freed += sends;
    for (int end = completed + sends; completed != end; completed++) {
      buffers.end(completed);
    }
  }
}
