package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.engine.SharedRing;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftCompletionQueue;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftInlet;
import io.rrdma.verbs.soft.SoftLink;
import io.rrdma.verbs.soft.SoftMessage;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One connected queue pair's share of a {@link PeerPort}. */
final class ShmLink implements SoftLink {
  /** The scope of a queue pair that was connected by hand, which is never exchanged. */
  static final int UNKNOWN_SCOPE = 0;

  /** Whoever ends a link that was not connected by hand. */
  interface Owner {
    /** Called when the queue pair stops, in place of telling the peer. */
    void onStopped(@Nullable SoftFault fault);

    default void onPeerGone(ShmLink link) {}
  }

  /**
   * The two ends' numbers, and what is known of the peer.
   *
   * @param rnrTimer the code of how long a send may wait here for a receive, for each retry
   */
  record Ends(int local, int remote, int remoteScope, int rnrTimer) {}

  final PeerPort peer;
  @Nullable RingLease lease;
  private final DeviceScheduler scheduler;
  private final QueuePairContext queuePair;
  private final ShmRing.Writer writer;
  private final Long2ObjectHashMap<ShmLink> links;
  private final PeerMemory memory;
  private final SoftInlet inlet;
  private final long ends;
  private final int remoteScope;
  private final int rnrTimer;
  private final @Nullable Owner owner;
  private final boolean unreliable;
  private final Runnable onRoom = this::onRoom;
  private final NamedWrites named;
  private @Nullable RnrBacklog backlog;
  private long writtenTo;
  private boolean dropping = true;
  private boolean paused;
  private boolean waiting;
  private boolean stopped;

  /** The link takes its peer's records until it is stopped. */
  ShmLink(PeerPort peer, QueuePairContext queuePair, Ends numbers, @Nullable Owner owner) {
    this.peer = peer;
    this.queuePair = queuePair;
    this.owner = owner;
    scheduler = peer.scheduler;
    writer = peer.writer;
    memory = peer.memory;
    inlet = queuePair.inlet;
    ends = Layout.ends(numbers.remote, numbers.local);
    remoteScope = numbers.remoteScope;
    rnrTimer = numbers.rnrTimer;
    unreliable = queuePair.type == QueuePair.Type.UC;
    named = new NamedWrites(writer, peer.offered, peer.tickets);
    links = peer.links;
    links.put(Layout.reverse(ends), this);
  }

  @Override
  public LentRing lend(SharedRing.Terms terms, SoftCompletionQueue arrivals) {
    lease = new RingLease(scheduler, peer, arrivals, terms, ends, retries());
    return lease;
  }

  @Override
  public boolean send(SoftMessage message) {
    if (peer.isClosed()) {
      if (!unreliable) {
        queuePair.fail(SoftFault.NO_ANSWER);
      }
      return unreliable;
    } else if (paused) {
      return false;
    } else if (!peer.congested && write(message)) {
      if (message.operation == SoftMessage.WRITE) {
        writtenTo = writer.position;
      }
      return true;
    }
    if (!waiting) {
      waiting = true;
      peer.await(onRoom);
    }
    return false;
  }

  @Override
  public boolean canReadDirectly(SoftMessage read) {
    return remoteScope != UNKNOWN_SCOPE && peer.hasKeys() && memory.lists(read, remoteScope);
  }

  @Override
  public boolean readDirectly(SoftMessage read) {
    if (writtenTo != 0 && !writer.isPlaced(writtenTo)) {
      return false;
    }
    writtenTo = 0;
    return memory.read(read, remoteScope);
  }

  @Override
  public void flush() {
    updateLease();
    peer.flush();
  }

  @Override
  public void stop(@Nullable SoftFault fault) {
    stopped = true;
    named.cancel();
    updateLease();
    links.remove(Layout.reverse(ends), this);
    if (backlog != null) {
      backlog.discard();
    }
    if (owner != null) {
      owner.onStopped(fault);
    } else if (fault != null) {
      tell(Layout.FAULT, SetUp.code(fault));
    }
  }

  void receive(PeerPort carrier, MemorySegment lane, long at, int word) {
    if (unreliable) {
      receiveUnreliably(lane, at, word);
    } else if (Layout.type(word) >= Layout.FAULT) {
      onNotice(lane, at, word);
    } else if (lease != null && Layout.type(word) == Layout.PLAIN_SEND) {
      // The lease has refused it. It cannot wait, since a send that is set aside leaves the ring.
      inlet.refuse(lease.isFull() ? SoftFault.NO_RECEIVE : SoftFault.TOO_LONG);
    } else if (backlog != null) {
      backlog.add(lane, at, word);
    } else if (lease == null
        && RnrBacklog.retries(word) != 0
        && Records.findsNoReceive(inlet, word)) {
      backlog = new RnrBacklog(scheduler, this, inlet, carrier, rnrTimer);
      backlog.add(lane, at, word);
    } else {
      deliver(carrier, lane, at, word);
    }
  }

  /** Acts on a record of a message whose turn has come. */
  void deliver(PeerPort carrier, MemorySegment lane, long at, int word) {
    if ((Layout.flags(word) & Layout.NAMED) == 0) {
      Records.deliver(inlet, lane, at, word);
    } else if (carrier.mapped.place(inlet, lane, at, word)
        && (Layout.flags(word) & SoftMessage.LAST) != 0) {
      peer.notify(Layout.WRITE_PLACED, ends);
    }
  }

  void onWritePlaced() {
    if (named.onPlaced()) {
      queuePair.onSourceReturned();
    }
  }

  void deliverBacklog() {
    if (backlog != null) {
      backlog.deliver();
    }
  }

  void onBacklogEmpty() {
    backlog = null;
  }

  private void onRoom() {
    waiting = false;
    if (!stopped) {
      queuePair.resume();
    }
  }

  /** As on an adapter, an idle queue pair notices nothing until it sends. */
  void onPeerGone() {
    if (owner != null) {
      owner.onPeerGone(this);
    } else if (!stopped && !unreliable && queuePair.hasUnfinishedRequests()) {
      queuePair.fail(SoftFault.NO_ANSWER);
    }
  }

  void tell(int type, byte... payload) {
    peer.notify(type, ends, payload);
  }

  private boolean write(SoftMessage message) {
    boolean nameable =
        message.operation == SoftMessage.WRITE && queuePair.type == QueuePair.Type.RC;
    SharedMemory file = nameable ? named.fileOf(message) : null;
    return file != null
        ? named.write(message, file, retries(), ends)
        : Records.write(writer, message, retries(), ends);
  }

  /** Drops the rest of a message of which a part was lost or refused, and tells nobody. */
  private void receiveUnreliably(MemorySegment lane, long at, int word) {
    if (Layout.type(word) < Layout.FAULT
        && (!dropping || (Layout.flags(word) & Layout.CONTINUED) == 0)) {
      dropping = !Records.deliver(inlet, lane, at, word);
    }
  }

  private void onNotice(MemorySegment lane, long at, int word) {
    paused = Layout.type(word) == Layout.PAUSE;
    updateLease();
    if (Layout.type(word) == Layout.FAULT) {
      queuePair.fail(SetUp.fault(lane.get(JAVA_BYTE, at + Layout.EXTENDED_HEADER)));
    } else if (!paused) {
      queuePair.resume();
    }
  }

  private void updateLease() {
    if (lease != null) {
      lease.connected = !stopped;
      lease.mustQueue = paused || queuePair.hasUnsentRequests();
    }
  }

  private int retries() {
    return queuePair.rnrRetries() << Layout.RETRIES_SHIFT;
  }
}
