package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.engine.SharedRing;
import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.Inbound;
import io.rrdma.verbs.soft.Link;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One connected queue pair's share of a {@link Peer}. */
final class Channel implements Link {
  /** The scope of a queue pair that was connected by hand, which is never exchanged. */
  static final int UNKNOWN_SCOPE = 0;

  /** Whoever ends a channel that was not connected by hand. */
  interface Owner {
    /** Called when the queue pair stops, in place of telling the peer. */
    void onStopped(@Nullable Fault fault);

    default void onPeerGone(Channel channel) {}
  }

  /**
   * The two ends' numbers, and what is known of the peer.
   *
   * @param rnrTimer the code of how long a send may wait here for a receive, for each retry
   */
  record Ends(int local, int remote, int remoteScope, int rnrTimer) {}

  final Peer peer;
  final SoftQueuePair queuePair;
  final @Nullable RingLease lease;
  private final RingWriter writer;
  private final Inbound inbound;

  private final int local;
  private final int remote;

  private final int remoteScope;
  private final int rnrTimer;
  private final @Nullable Owner owner;
  private @Nullable Backlog backlog;
  private long writtenTo;

  private final boolean unreliable;
  private final Runnable onRoom = this::onRoom;
  private boolean dropping = true;
  private boolean paused;
  private boolean waiting;
  private boolean stopped;

  Channel(Peer peer, SoftQueuePair queuePair, Ends ends, @Nullable Owner owner) {
    this.peer = peer;
    this.queuePair = queuePair;
    remote = ends.remote;
    remoteScope = ends.remoteScope;
    rnrTimer = ends.rnrTimer;
    this.owner = owner;
    writer = peer.writer;
    inbound = queuePair.inbound();

    local = ends.local;

    unreliable = queuePair.config().type() == QueuePair.Type.UC;
    SharedRing.Terms terms = queuePair.ringTerms();
    lease = terms == null ? null : new RingLease(peer, queuePair, terms, local, remote);
    if (lease != null) {
      queuePair.lend(lease);
    }
  }

  @Override
  public boolean send(Outbound message) {
    if (peer.isClosed()) {
      if (!unreliable) {
        queuePair.fail(Fault.NO_ANSWER);
      }
      return unreliable;
    } else if (paused) {
      return false;
    } else if (!peer.congested && Records.write(writer, message, retries(), remote, local)) {
      if (message.operation() == Outbound.WRITE) {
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
  public boolean canReadDirectly(Outbound read) {
    return remoteScope != UNKNOWN_SCOPE
        && !peer.isClosed()
        && peer.reader.flag(Layout.WRITER_HAS_KEYS)
        && peer.memory.lists(read, remoteScope);
  }

  @Override
  public boolean readDirectly(Outbound read) {
    if (writtenTo != 0 && !writer.isPlaced(writtenTo)) {
      return false;
    }
    writtenTo = 0;
    return peer.memory.read(read, remoteScope);
  }

  @Override
  public void flush() {
    peer.flush();
  }

  @Override
  public void stop(@Nullable Fault fault) {
    stopped = true;
    updateLease();
    peer.channels.remove(this);
    if (backlog != null) {
      backlog.discard();
    }
    if (owner != null) {
      owner.onStopped(fault);
    } else if (fault != null) {
      tell(Layout.FAULT, SetUp.code(fault));
    }
  }

  /** Two ports that called each other at the same moment have two pairs of rings. */
  @SuppressWarnings("ReferenceEquality")
  boolean comesFrom(Peer carrier, int source) {
    return source == remote && (carrier == peer || carrier.address.equals(peer.address));
  }

  void receive(Peer carrier, MemorySegment lane, long at, int word) {
    if (unreliable) {
      receiveUnreliably(lane, at, word);
    } else if (Layout.type(word) >= Layout.FAULT) {
      onNotice(lane, at, word);
    } else if (backlog != null) {
      backlog.add(lane, at, word);
    } else if (Backlog.retries(word) != 0 && mustWait(word)) {
      backlog = new Backlog(this, carrier, rnrTimer);
      updateLease();
      backlog.add(lane, at, word);
    } else {
      deliver(lane, at, word);
    }
  }

  boolean mustWait(int word) {
    return !inbound.hasReceive() && Records.needsReceive(word);
  }

  boolean deliver(MemorySegment lane, long at, int word) {
    return Layout.type(word) == Layout.PLAIN_SEND
        ? inbound.send(lane, at + Layout.HEADER, Layout.length(word), Layout.flags(word), 0)
        : Records.deliver(inbound, lane, at, word);
  }

  void deliverBacklog() {
    if (backlog != null) {
      backlog.deliver();
    }
  }

  void onBacklogEmpty() {
    backlog = null;
    updateLease();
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
      queuePair.fail(Fault.NO_ANSWER);
    }
  }

  void tell(int type, byte... payload) {
    peer.notify(type, remote, local, payload);
  }

  /** Drops the rest of a message of which a part was lost or refused, and tells nobody. */
  private void receiveUnreliably(MemorySegment lane, long at, int word) {
    if (Layout.type(word) < Layout.FAULT
        && (!dropping || (Layout.flags(word) & Layout.CONTINUED) == 0)) {
      dropping = !deliver(lane, at, word);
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
      lease.suspended = stopped || paused || backlog != null;
    }
  }

  private int retries() {
    return queuePair.rnrRetries() << Layout.RETRIES_SHIFT;
  }
}
