package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.soft.Carrier;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rings and the socket between this port and another, which all their queue pairs share. */
final class Peer extends Carrier {
  /** A record of the link's own, which waits in order if the ring is full. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Notice(int type, int target, int source, byte[] payload) {
    int word() {
      return Layout.word(type, 0, payload.length);
    }
  }

  final Port port;
  final PortAddress address;
  final RingWriter writer;
  final RingReader reader;

  /** Both lanes, for queue pairs that use them in place. */
  final ByteBuffer bytes;

  final PeerMemory memory;
  final Set<Channel> channels = new HashSet<>();

  /** Whether nothing may be written now: something is waiting its turn, or the peer is gone. */
  boolean congested;

  private final SocketChannel socket;
  private final Router router;
  private final Allocation rings;
  private final @Nullable Path ownFile;

  /** On the heap, so that a peer can be told when direct memory is full. */
  private final ByteBuffer signals = ByteBuffer.allocate(64);

  private final Queue<Notice> notices = new ArrayDeque<>(0);
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private boolean asleep;
  private boolean closed;
  private boolean ended;

  /** {@code ownFile} is the rings' file at the end that made it, which writes the first lane. */
  Peer(Port port, PortAddress address, SocketChannel socket, Mapping file, @Nullable Path ownFile)
      throws IOException {
    this.port = port;
    this.address = address;
    this.socket = socket;

    this.ownFile = ownFile;
    port.driver.register(socket, SelectionKey.OP_READ, this::onSocket);
    rings = file.expose();
    bytes = rings.memory().asByteBuffer();
    int own = ownFile != null ? 0 : Layout.LANE_BYTES;
    writer = new RingWriter(rings.memory().asSlice(own));
    reader = new RingReader(rings.memory(), Layout.LANE_BYTES - own);
    router = new Router(port, this, reader);
    memory = new PeerMemory(port, address);
  }

  boolean isClosed() {
    return closed;
  }

  /** Wakes the peer if it sleeps, and watches for its answer. */
  void flush() {
    if (!closed) {
      if (writer.mustWakeReader()) {
        wake();
      }
      if (!isActive()) {
        port.device.activate(this);
      }
    }
  }

  /** Ends the peer's sleep, for records or for room. */
  void wake() {
    if (!closed) {
      Doorway.signal(socket, signals, Doorway.WAKE_UP);
    }
  }

  /**
   * Gives the writer the room that has come free. A closed peer's rings end with their last loan.
   */
  void onReturned() {
    if (!closed) {
      if (reader.release()) {
        wake();
      }
    } else if (ended && !reader.isLending() && !writer.claimed) {
      reader.detach();
      writer.detach();
      rings.close();
    }
  }

  void onDamaged() {
    close(new RdmaException(Reason.PROTOCOL_VIOLATION, "An shm ring is damaged: connect again"));
  }

  void notify(int type, int target, int source, byte[] payload) {
    if (!closed) {
      notices.add(new Notice(type, target, source, payload));
      congested |= !writeNotices();
      flush();
    }
  }

  /** Resumes a sender when the ring has room, after those that waited before it. */
  void await(Runnable onRoom) {
    waiting.add(onRoom);
    congested = true;
  }

  @Override
  protected int poll() {
    if (asleep) {
      asleep = false;
      reader.setAsleep(false);
    }
    int work = congested && !closed ? relieve() : 0;
    return reader.hasRecord() && !closed ? work + router.take() : work;
  }

  @Override
  protected void onThrown(RdmaException cause) {
    if (!closed) {
      close(cause);
    }
  }

  @Override
  protected boolean leaveToSelector() {
    onReturned();
    asleep = true;
    reader.setAsleep(true);
    writer.setFlag(Layout.WRITER_WAITING, congested);
    VarHandle.fullFence();
    return !reader.hasRecord() && !(congested && writer.hasRoom(Layout.MAX_RECORD));
  }

  /** Leaves in good order: the peer still reads what was written. */
  void leave() {
    writer.setFlag(Layout.WRITER_LEFT, true);
    close(null);
  }

  private int relieve() {
    if (!writer.hasRoom(Layout.MAX_RECORD)) {
      return 0;
    }
    congested = !writeNotices();
    for (int turns = waiting.size(); turns > 0 && !congested; turns--) {
      waiting.remove().run();
    }
    congested |= !waiting.isEmpty();
    flush();
    return 1;
  }

  private boolean writeNotices() {
    for (Notice notice = notices.peek(); notice != null; notice = notices.peek()) {
      if (!writer.hasRoom(Layout.recordBytes(notice.word()))) {
        return false;
      }
      long at = writer.next() + Layout.EXTENDED_HEADER;
      MemorySegment.copy(notice.payload, 0, writer.lane, JAVA_BYTE, at, notice.payload.length);
      writer.publish(notice.word(), notice.target, notice.source);
      notices.remove();
    }
    return true;
  }

  private void onSocket() {
    port.device.lock();
    try {
      if (!closed) {
        readSignals();
      }
    } finally {
      port.device.unlock();
    }
  }

  private void readSignals() {
    int count;
    try {
      count = socket.read(signals.clear());
    } catch (IOException reset) {
      count = -1;
    }
    byte last = count > 0 ? signals.get(count - 1) : Doorway.WAKE_UP;
    if (count < 0) {
      onEnd();
    } else if (last == Doorway.WAKE_UP) {
      port.device.activate(this);
    } else if (last == Doorway.CANNOT_MAP) {
      close(
          new RdmaException(
              Reason.ENVIRONMENT,
              "The peer cannot map this process's shm rings: run both as one user or with one shmGroup, and check its limits"));
    } else {
      close(
          new RdmaException(
              Reason.PROTOCOL_VIOLATION,
              "The peer does not speak shm version "
                  + Layout.VERSION
                  + ": use one release at both ends"));
    }
  }

  private void onEnd() {
    // Whatever the ring holds, but no more if something goes on writing.
    for (int left = Layout.RING_BYTES; left >= 0 && !closed && reader.hasRecord(); ) {
      left -= router.take();
    }
    if (closed) {
      return;
    } else if (reader.flag(Layout.WRITER_LEFT)) {
      close(null);
    } else {
      close(
          new RdmaException(
              Reason.CONNECTION_LOST, "The peer's process has ended: connect again once it runs"));
      port.sweepSoon();
    }
  }

  private void close(@Nullable RdmaException cause) {
    List.copyOf(channels).forEach(Channel::deliverBacklog);
    closed = true;
    congested = true;
    port.device.deactivate(this);
    Doorway.hangUp(socket);
    port.onClosed(this, cause);
    List.copyOf(channels).forEach(Channel::onPeerGone);
    while (!waiting.isEmpty()) {
      waiting.remove().run();
    }
    memory.close();
    ended = true;
    onReturned();
    if (ownFile != null) {
      Directory.remove(ownFile);
    }
  }
}
