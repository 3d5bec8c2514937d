package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A port's socket, and the peers that have met it. A port that calls another makes their rings'
 * file, and names it in a greeting: magic (8 bytes), version (4), its port number (4), its process
 * (8), the file's number (4). After that the socket carries only single bytes.
 */
final class Doorway {
  static final byte WAKE_UP = 'w';
  static final byte WRONG_VERSION = 'v';
  static final byte CANNOT_MAP = 'm';
  static final long MAGIC = 0x7272_646d_6173_686dL; // "rrdmashm"

  private static final int GREETING_BYTES = 28;
  private static final int BACKLOG = 4096;
  private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final ErrorLog ERRORS = new ErrorLog(Doorway.class);

  private final Port port;
  private final Directory directory;
  private final Workspace workspace;
  private final DeviceScheduler scheduler;
  private final PeerPort.Owner owner;
  private final Set<SocketChannel> ungreeted = new HashSet<>();

  /** Each port's rings, oldest first. Two that called each other at one moment have two pairs. */
  private final Map<PortAddress, List<PeerPort>> peers = new HashMap<>();

  private SelectionKey key;
  private boolean hasKeys;

  Doorway(Port port, PeerPort.Owner owner) {
    this.port = port;
    this.owner = owner;
    directory = port.directory;
    workspace = port.workspace;
    scheduler = port.scheduler;
    key = bind();
    port.keep(directory.socket(port.address), this::bindAgain);
  }

  /** The rings to another port, which are made at the first call. */
  PeerPort peer(PortAddress other) {
    List<PeerPort> known = peers.get(other);
    return known != null ? known.getFirst() : call(other);
  }

  void forget(PeerPort peer) {
    List<PeerPort> known = peers.get(peer.address);
    if (known != null && known.remove(peer) && known.isEmpty()) {
      peers.remove(peer.address);
    }
  }

  /** Tells every peer, now and later, that this port has a key table. */
  void announceKeys() {
    hasKeys = true;
    allPeers().forEach(PeerPort::announceKeys);
  }

  /** Replaces a socket whose file was deleted. The peers that are in stay. */
  private void bindAgain() {
    SelectionKey old = key;
    key = bind();
    close(old.channel());
  }

  /** Calls another port, which need not be running at this moment. */
  private PeerPort call(PortAddress other) {
    SocketChannel socket = null;
    Mapping rings = null;
    workspace.restore();
    int number = workspace.nextNumber();
    Path file = directory.rings(workspace.id, number);
    try {
      socket = SocketChannel.open(StandardProtocolFamily.UNIX);
      socket.configureBlocking(false);
      socket.connect(UnixDomainSocketAddress.of(directory.socket(other)));
      rings = createRings(file);
      ByteBuffer greeting =
          ByteBuffer.allocate(GREETING_BYTES).putLong(MAGIC).putInt(Layout.VERSION);
      socket.write(
          greeting.putInt(port.address.port()).putLong(workspace.id).putInt(number).flip());
      return add(other, socket, rings, file);
    } catch (IOException | RdmaException e) {
      hangUp(socket);
      if (rings != null) {
        rings.close();
        Directory.remove(file);
      }
      if (e instanceof RdmaException known) {
        throw known;
      }
      boolean gone = e instanceof ConnectException || Files.notExists(directory.socket(other));
      throw new RdmaException(
          gone ? Reason.UNREACHABLE : Reason.LIMIT_REACHED,
          "Cannot reach the shm port %s (%s): %s"
              .formatted(
                  other,
                  e.getMessage(),
                  gone
                      ? "its process has closed it"
                      : "check `ulimit -n` and the directory's rights"),
          e);
    }
  }

  void close() {
    Directory.remove(directory.socket(port.address));
    ungreeted.forEach(Doorway::hangUp);
    close(key.channel());
    allPeers().forEach(PeerPort::leave);
  }

  /** Sends one byte. A full or broken socket is no loss: the peer is awake by then, or gone. */
  static void signal(SocketChannel socket, ByteBuffer scratch, byte signal) {
    try {
      socket.write(scratch.clear().put(signal).flip());
    } catch (IOException e) {
      // The end of the stream follows, and is handled there.
    }
  }

  /** What a signal other than {@link #WAKE_UP} means to the port that called. */
  static RdmaException refusal(byte signal) {
    return signal == CANNOT_MAP
        ? new RdmaException(
            Reason.ENVIRONMENT,
            "The peer cannot map this process's shm rings: run both as one user or with one shmGroup, and check its limits")
        : new RdmaException(
            Reason.PROTOCOL_VIOLATION,
            "The peer does not speak shm version %d: use one release at both ends"
                .formatted(Layout.VERSION));
  }

  static void hangUp(@Nullable SocketChannel socket) {
    try (socket) {
      if (socket != null && socket.isConnected()) {
        socket.shutdownOutput(); // The descriptor itself stays until the selector next runs.
      }
    } catch (IOException e) {
      // The peer hung up first.
    }
  }

  private PeerPort add(
      PortAddress other, SocketChannel socket, Mapping rings, @Nullable Path ownFile)
      throws IOException {
    List<PeerPort> known = peers.get(other);
    var links = known == null ? new Long2ObjectHashMap<ShmLink>() : known.getFirst().links;
    PeerPort peer = new PeerPort(port, owner, other, links, socket, rings, ownFile);
    peers.computeIfAbsent(other, _ -> new ArrayList<>(1)).add(peer);
    if (hasKeys) {
      peer.announceKeys();
    }
    scheduler.activate(peer);
    return peer;
  }

  private List<PeerPort> allPeers() {
    return peers.values().stream().flatMap(List::stream).toList();
  }

  private SelectionKey bind() {
    Path path = directory.socket(port.address);
    ServerSocketChannel server = null;
    try {
      server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      server.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
      directory.access().share(path);
      return port.driver.register(server, SelectionKey.OP_ACCEPT, this::accept);
    } catch (IOException e) {
      close(server);
      Directory.remove(path);
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "Cannot open a socket in %s (%s): check its rights and `ulimit -n`"
              .formatted(directory.root(), e.getMessage()),
          e);
    }
  }

  private static void close(@Nullable Closeable server) {
    try {
      if (server != null) {
        server.close();
      }
    } catch (IOException e) {
      ERRORS.report("Closing an shm socket failed", e);
    }
  }

  private Mapping createRings(Path file) {
    try {
      return directory.create(file, 2L * Layout.LANE_BYTES);
    } catch (IOException e) {
      throw new RdmaException(
          Reason.LIMIT_REACHED,
          "Cannot write %d KiB of rings in %s (%s): free space there, or enlarge it (docker --shm-size)"
              .formatted(2 * Layout.LANE_BYTES / 1024, directory.root(), e.getMessage()),
          e);
    }
  }

  private void accept() {
    try {
      SocketChannel socket = ((ServerSocketChannel) key.channel()).accept();
      if (socket != null) {
        ungreeted.add(socket);
        socket.configureBlocking(false);
        ByteBuffer greeting = ByteBuffer.allocate(GREETING_BYTES);
        port.driver.register(
            socket, SelectionKey.OP_READ, () -> scheduler.locked(() -> greet(socket, greeting)));
      }
    } catch (IOException e) {
      ERRORS.report("Accepting an shm peer failed: check `ulimit -n`", e.toString());
      key.interestOps(0);
      scheduler.later(RETRY_NS, this::acceptAgain);
    }
  }

  private void acceptAgain() {
    if (key.isValid()) {
      key.interestOps(SelectionKey.OP_ACCEPT);
    }
  }

  private void greet(SocketChannel socket, ByteBuffer greeting) {
    byte refusal = WRONG_VERSION;
    try {
      boolean ended = socket.read(greeting) < 0;
      boolean foreign =
          greeting.position() >= 12
              && (greeting.getLong(0) != MAGIC || greeting.getInt(8) != Layout.VERSION);
      if (!foreign && !greeting.hasRemaining()) {
        refusal = CANNOT_MAP;
        admit(
            socket,
            new PortAddress(greeting.getLong(16), greeting.getInt(12)),
            greeting.getInt(24));
        return;
      } else if (!foreign && !ended) {
        return;
      }
    } catch (IOException e) {
      // Told to the caller below, if it is still there.
    }
    signal(socket, greeting, refusal);
    ungreeted.remove(socket);
    hangUp(socket);
    workspace.sweepSoon();
  }

  private void admit(SocketChannel socket, PortAddress caller, int number) throws IOException {
    Path file = directory.rings(caller.process(), number);
    Mapping rings = Mapping.open(file);
    Directory.remove(file);
    if (rings.memory.byteSize() != 2L * Layout.LANE_BYTES) {
      rings.close();
      throw new IOException(file + " has the wrong size");
    }
    add(caller, socket, rings, null);
    ungreeted.remove(socket);
  }
}
