package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.soft.Carrier;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftMessage;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The rings and the socket between this port and another, which all their queue pairs share. */
final class PeerPort extends Carrier {
  /** The port that the rings belong to. */
  interface Owner {
    /** Takes a record that is for no connection: one of set-up, XRC or sources, or a datagram. */
    void onRecord(PeerPort peer, MemorySegment lane, long at, int word, long ends);

    /** {@code cause} is null if a port was closed in good order. */
    void onClosed(PeerPort peer, @Nullable RdmaException cause);
  }

  /** A record of the link's own, which waits in order if the ring is full. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Notice(int word, long ends, byte[] payload) {}

  private static final int BYTES_PER_POLL = Layout.RING_BYTES / 4;

  final DeviceScheduler scheduler;
  final PortAddress address;
  final ShmRing.Writer writer;
  final ShmRing.Reader reader;
  final PeerMemory memory;
  final OfferedSources offered;
  final MappedSources mapped;
  final Tickets tickets;

  /**
   * The connections, by the ends that their incoming records bear. Two ports that called each other
   * at the same moment have two pairs of rings, which share this table.
   */
  final Long2ObjectHashMap<ShmLink> links;

  /** Whether nothing may be written now: something is waiting its turn, or the peer is gone. */
  boolean congested;

  final Workspace workspace;
  private final Owner owner;
  private final SocketChannel socket;
  private final Allocation rings;
  private final PeerBell bell;
  private final @Nullable Path ownFile;

  /** On the heap, so that signals can be read when direct memory is full. */
  private final ByteBuffer signals = ByteBuffer.allocate(64);

  private final Queue<Notice> notices = new ArrayDeque<>(0);
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private @Nullable ByteBuffer bytes;

  /** The lease of the last record, which the next one most likely shares. */
  private @Nullable RingLease recent;

  private boolean asleep;
  private boolean closed;
  private boolean ended;

  /** {@code ownFile} is the rings' file at the end that made it, which writes the first lane. */
  PeerPort(
      Port port,
      Owner owner,
      PortAddress address,
      Long2ObjectHashMap<ShmLink> links,
      SocketChannel socket,
      Mapping file,
      @Nullable Path ownFile)
      throws IOException {
    scheduler = port.scheduler;
    workspace = port.workspace;
    this.owner = owner;
    this.address = address;
    this.links = links;
    this.socket = socket;
    this.ownFile = ownFile;
    BooleanSupplier chore = this::takeSignals;
    port.driver.register(socket, SelectionKey.OP_READ, () -> onSignalled(chore));
    rings = file.expose();
    int own = ownFile != null ? 0 : Layout.LANE_BYTES;
    writer = new ShmRing.Writer(rings.memory().asSlice(own));
    reader = new ShmRing.Reader(rings.memory().asSlice(Layout.LANE_BYTES - own));
    bell = new PeerBell(writer.lane, socket);
    memory = new PeerMemory(scheduler, port.directory, address);
    offered = new OfferedSources(scheduler, reader, this::notify);
    mapped = new MappedSources(port.directory, address, reader);
    tickets = new Tickets(writer);
    writer.setFlag(Layout.WRITER_MAPS_SOURCES, true);
  }

  /**
   * Both lanes, in a buffer that shows zeros once they are closed. Its clean-up action only keeps
   * the file's segment reachable, without which the addresses would be used again.
   */
  @SuppressWarnings({"restricted", "ReachabilityFenceUsage"})
  ByteBuffer bytes() {
    if (bytes == null) {
      MemorySegment file = rings.memory();
      bytes =
          file.reinterpret(Arena.ofAuto(), _ -> Reference.reachabilityFence(file)).asByteBuffer();
    }
    return bytes;
  }

  boolean isClosed() {
    return closed;
  }

  /** Whether the peer lists keys of memory that can be read without its help. */
  boolean hasKeys() {
    return !closed && reader.flag(Layout.WRITER_HAS_KEYS);
  }

  void announceKeys() {
    writer.setFlag(Layout.WRITER_HAS_KEYS, true);
  }

  /** Wakes the peer if it sleeps, and watches for its answer. */
  void flush() {
    if (!closed) {
      if (writer.mustWakeReader()) {
        bell.ring();
      }
      if (asleep) {
        scheduler.driver.onFirstSend(bell);
      }
      scheduler.activate(this);
    }
  }

  /** Gives the writer the room that is free. A closed peer's rings end with their last loan. */
  void onReturned() {
    if (!closed) {
      if (reader.release()) {
        bell.ring();
      }
    } else if (ended && !reader.isLending() && !writer.claimed) {
      reader.detach();
      writer.detach();
      rings.close();
    }
  }

  /** A claim has ended with no record. Those who waited behind it need a poll. */
  void onUnclaimed() {
    if (closed) {
      onReturned();
    } else if (congested) {
      scheduler.activate(this);
    }
  }

  /** Counts a queue pair that starts or stops setting records aside. */
  void addHolding(int change) {
    if (!closed) {
      reader.addHolding(change);
    }
  }

  void notify(int type, long ends, byte... payload) {
    if (!closed) {
      notices.add(new Notice(Layout.word(type, 0, payload.length), ends, payload));
      congested |= !writeNotices();
      flush();
    }
  }

  /** The same for a record with no payload, which makes no garbage while the ring has room. */
  void notify(int type, long ends) {
    int word = Layout.word(type, 0, 0);
    if (hasRoom(word)) {
      writer.publish(word, ends);
      flush();
    } else {
      notify(type, ends, new byte[0]);
    }
  }

  /** Whether a record could be written now, and would overtake nothing that waits. */
  boolean hasRoom(int word) {
    return !congested && writer.hasRoom(Layout.recordBytes(word));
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
      reader.setFlag(Layout.READER_ASLEEP, false);
    }
    int work = congested && !closed ? relieve() : 0;
    return reader.hasRecord() && !closed ? work + take() : work;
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
    reader.setFlag(Layout.READER_ASLEEP, true);
    writer.setFlag(Layout.WRITER_WAITING, congested);
    VarHandle.fullFence();
    return !reader.hasRecord() && !(congested && writer.hasRoom(Layout.MAX_RECORD));
  }

  /** Leaves in good order: the peer still reads what was written. */
  void leave() {
    writer.setFlag(Layout.WRITER_LEFT, true);
    close(null);
  }

  /** Routes a batch of records, of which there is at least one, and returns their bytes. */
  private int take() {
    int taken = 0;
    do {
      int word = reader.word();
      if (Layout.length(word) > Layout.MAX_PAYLOAD) {
        close(
            new RdmaException(Reason.PROTOCOL_VIOLATION, "An shm ring is damaged: connect again"));
        return 1;
      }
      long ends = reader.ends();
      if (recent == null || !recent.take(word, ends)) {
        route(word, ends);
      }
      reader.skip(Layout.recordBytes(word));
      taken += Layout.recordBytes(word);
    } while (taken < BYTES_PER_POLL && reader.hasRecord() && !closed);
    if (!reader.isLending()) {
      onReturned();
    }
    return taken;
  }

  @SuppressWarnings("ReferenceEquality")
  private void route(int word, long ends) {
    if (Layout.type(word) >= Layout.SET_UP) {
      owner.onRecord(this, reader.lane, reader.next(), word, ends);
      return;
    }
    ShmLink link = links.get(ends);
    if (link != null) {
      recent = link.peer == this ? link.lease : null;
      if (recent == null || !recent.take(word, ends)) {
        link.receive(this, reader.lane, reader.next(), word);
      }
    } else if (Layout.type(word) < Layout.FAULT && (Layout.flags(word) & SoftMessage.LAST) != 0) {
      notify(Layout.FAULT, Layout.reverse(ends), SetUp.code(SoftFault.NO_ANSWER));
    }
  }

  private List<ShmLink> ownLinks() {
    return links.values().stream().filter(link -> equals(link.peer)).toList();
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
      if (!writer.hasRoom(Layout.recordBytes(notice.word))) {
        return false;
      }
      long at = writer.next() + Layout.EXTENDED_HEADER;
      MemorySegment.copy(notice.payload, 0, writer.lane, JAVA_BYTE, at, notice.payload.length);
      writer.publish(notice.word, notice.ends);
      notices.remove();
    }
    return true;
  }

  /**
   * Looks at the ring first: reading the signal is a system call, which a reply need not wait for.
   */
  private void onSignalled(BooleanSupplier chore) {
    try (var _ = scheduler.lock()) {
      if (!closed) {
        scheduler.activate(this);
        scheduler.driver.defer(chore);
      }
    }
  }

  /** Returns whether the rings have ended, which is work. A wake-up has had its effect. */
  private boolean takeSignals() {
    try (var _ = scheduler.lock()) {
      readSignals();
      return closed;
    }
  }

  private void readSignals() {
    if (closed) {
      return;
    }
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
      scheduler.activate(this);
    } else {
      close(Doorway.refusal(last));
    }
  }

  private void onEnd() {
    // Whatever the ring holds, but no more if something goes on writing.
    for (int left = Layout.RING_BYTES; left >= 0 && !closed && reader.hasRecord(); ) {
      left -= take();
    }
    if (closed) {
      return;
    } else if (reader.flag(Layout.WRITER_LEFT)) {
      close(null);
    } else {
      close(
          new RdmaException(
              Reason.CONNECTION_LOST, "The peer's process has ended: connect again once it runs"));
      workspace.sweepSoon();
    }
  }

  private void close(@Nullable RdmaException cause) {
    ownLinks().forEach(ShmLink::deliverBacklog);
    closed = true;
    congested = true;
    scheduler.deactivate(this);
    Doorway.hangUp(socket);
    owner.onClosed(this, cause);
    ownLinks().forEach(ShmLink::onPeerGone);
    while (!waiting.isEmpty()) {
      waiting.remove().run();
    }
    memory.close();
    offered.close();
    mapped.close();
    ended = true;
    onReturned();
    if (ownFile != null) {
      Directory.remove(ownFile);
    }
  }
}
