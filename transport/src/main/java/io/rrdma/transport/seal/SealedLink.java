package io.rrdma.transport.seal;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.Receives;
import io.rrdma.transport.link.WideBuffers;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.SharedFiles;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link that seals each send at the moment it is posted, since until then a send may be abandoned.
 * It lends the other link's send buffers, which are private, less the room that sealing takes. It
 * never lends a shared ring.
 */
public final class SealedLink implements Link {
  /** While more than this waits in the backlog, no room is lent. */
  private static final int MOST_BACKLOG_BYTES = 64 << 10;

  final Sealer sealer;
  final SealBuffers buffers;
  private final Link link;
  private final int sendBytes;

  // The claims that are not yet posted, oldest first.
  private final UnsafeBuffer[] rooms;
  private final int[] capacities;
  private int head;
  private int tail;

  /** Stays set if a post throws. Made again, it would seal another claim with the wrong length. */
  private boolean posting;

  /** {@code window} bounds the claims that wait, as it does in the queue of sends. */
  public SealedLink(Link link, SealBuffers buffers, int window, int sendBytes) {
    this.link = link;
    this.buffers = buffers;
    this.sendBytes = sendBytes;
    sealer = new Sealer(buffers);
    rooms = new UnsafeBuffer[2 * BitUtil.findNextPositivePowerOfTwo(window)];
    capacities = new int[rooms.length];
  }

  /** The size of a claim that is not wide. */
  public int narrowBytes() {
    return Sealer.plainBytes(sendBytes);
  }

  @Override
  public boolean hasRoom() {
    return sealer.backlogBytes() <= MOST_BACKLOG_BYTES && link.hasRoom();
  }

  @Override
  public int wideBytes() {
    int bytes = link.wideBytes();
    return bytes == 0 ? 0 : Sealer.plainBytes(bytes);
  }

  @Override
  public long claim() {
    int at = tail & (rooms.length - 1);
    capacities[at] = nextCapacity();
    long address = link.claim();
    rooms[at] = link.claimed();
    tail++;
    return address;
  }

  @Override
  public long claim(int length) {
    return claim();
  }

  @Override
  public void abandon() {
    tail--;
    link.abandon();
  }

  @Override
  public void post(int length) {
    if (posting) {
      throw new IllegalStateException("An earlier send has failed after it was sealed");
    }
    posting = true;
    int at = head++ & (rooms.length - 1);
    link.post(sealer.sealInPlace(rooms[at], length, capacities[at]));
    posting = false;
  }

  @Override
  public void flush() {
    link.flush();
    Throwable failure = sealer.failure();
    if (failure != null) {
      throw failure instanceof OutOfMemoryError
          ? RdmaException.of(failure)
          : TlsCauses.of("A send could not be sealed: " + failure, failure);
    }
  }

  @Override
  public @Nullable SharedFiles files() {
    return null;
  }

  @Override
  public int wideRooms() {
    return link.wideRooms();
  }

  @Override
  public int completing() {
    return link.completing();
  }

  @Override
  public WideBuffers wideSends() {
    return link.wideSends();
  }

  @Override
  public Receives receives() {
    return link.receives();
  }

  @Override
  public UnsafeBuffer claimed() {
    return link.claimed();
  }

  @Override
  public void push() {
    link.push();
  }

  @Override
  public long claimUrgent() {
    return link.claimUrgent();
  }

  @Override
  public void postUrgent() {
    link.postUrgent();
  }

  @Override
  public void onSent(long id) {
    link.onSent(id);
  }

  @Override
  public int countFreed() {
    return link.countFreed();
  }

  @Override
  public int onReceived(long id, int immediate) {
    return link.onReceived(id, immediate);
  }

  @Override
  public void onReceiveFailed() {
    link.onReceiveFailed();
  }

  @Override
  public UnsafeBuffer received() {
    return link.received();
  }

  @Override
  public int release() {
    return link.release();
  }

  @Override
  public void onTick() {
    link.onTick();
  }

  @Override
  public boolean isIdle() {
    return link.isIdle();
  }

  @Override
  public void close() {
    link.close();
  }

  @Override
  public String toString() {
    return link.toString();
  }

  /** Sends the backlog by itself, unless claims wait, which will carry it. */
  void postBacklog(Credits credits) {
    while (head == tail && sealer.backlogBytes() > 0 && credits.allowFrames() && link.hasRoom()) {
      int capacity = nextCapacity();
      long send = link.claim();
      Frames.putInt(send, credits.spendOnFrames());
      link.post(sealer.fill(send, capacity));
    }
    flush();
  }

  private int nextCapacity() {
    return Math.max(sendBytes, link.wideBytes());
  }
}
