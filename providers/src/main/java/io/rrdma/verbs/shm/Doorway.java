package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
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
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A port's socket. A port that calls another makes their rings' file, and names it in a greeting:
 * magic (8 bytes), version (4), its port number (4), its process (8), the file's number (4). After
 * that the socket carries only single bytes.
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
  private final Set<SocketChannel> ungreeted = new HashSet<>();
  private SelectionKey key;

  Doorway(Port port) {
    this.port = port;
    key = bind();
  }

  /** Replaces a socket whose file was deleted. The peers that are in stay. */
  void bindAgain() {
    SelectionKey old = key;
    key = bind();
    close(old.channel());
  }

  /** Calls another port, which need not be running at this moment. */
  Peer call(PortAddress other) {
    SocketChannel socket = null;
    Mapping rings = null;
    Workspace workspace = port.workspace;
    workspace.restore();
    int number = workspace.nextNumber();
    Path file = port.directory.rings(workspace.id, number);
    try {
      socket = SocketChannel.open(StandardProtocolFamily.UNIX);
      socket.configureBlocking(false);
      socket.connect(UnixDomainSocketAddress.of(port.directory.socket(other)));
      rings = createRings(file);
      ByteBuffer greeting =
          ByteBuffer.allocate(GREETING_BYTES).putLong(MAGIC).putInt(Layout.VERSION);
      socket.write(
          greeting.putInt(port.address.port()).putLong(workspace.id).putInt(number).flip());
      return new Peer(port, other, socket, rings, file);
    } catch (IOException | RdmaException e) {
      hangUp(socket);
      if (rings != null) {
        rings.close();
        Directory.remove(file);
      }
      if (e instanceof RdmaException known) {
        throw known;
      }
      boolean gone = e instanceof ConnectException || Files.notExists(port.directory.socket(other));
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
    Directory.remove(port.directory.socket(port.address));
    ungreeted.forEach(Doorway::hangUp);
    close(key.channel());
  }

  /** Sends one byte. A full or broken socket is no loss: the peer is awake by then, or gone. */
  static void signal(SocketChannel socket, ByteBuffer scratch, byte signal) {
    try {
      socket.write(scratch.clear().put(signal).flip());
    } catch (IOException e) {
      // The end of the stream follows, and is handled there.
    }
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

  private SelectionKey bind() {
    Path path = port.directory.socket(port.address);
    ServerSocketChannel server = null;
    try {
      server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      server.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
      port.directory.access().share(path);
      return port.driver.register(server, SelectionKey.OP_ACCEPT, this::accept);
    } catch (IOException e) {
      close(server);
      Directory.remove(path);
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "Cannot open a socket in %s (%s): check its rights and `ulimit -n`"
              .formatted(port.directory.root(), e.getMessage()),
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
      return port.directory.create(file, 2L * Layout.LANE_BYTES);
    } catch (IOException e) {
      throw new RdmaException(
          Reason.LIMIT_REACHED,
          "Cannot write %d KiB of rings in %s (%s): free space there, or enlarge it (docker --shm-size)"
              .formatted(2 * Layout.LANE_BYTES / 1024, port.directory.root(), e.getMessage()),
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
            socket, SelectionKey.OP_READ, () -> port.device.locked(() -> greet(socket, greeting)));
      }
    } catch (IOException e) {
      ERRORS.report("Accepting an shm peer failed: check `ulimit -n`", e.toString());
      key.interestOps(0);
      port.device.later(RETRY_NS, this::acceptAgain);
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
    port.sweepSoon();
  }

  private void admit(SocketChannel socket, PortAddress caller, int number) throws IOException {
    Path file = port.directory.rings(caller.process(), number);
    Mapping rings = Mapping.open(file);
    Directory.remove(file);
    if (rings.memory.byteSize() != 2L * Layout.LANE_BYTES) {
      rings.close();
      throw new IOException(file + " has the wrong size");
    }
    port.add(new Peer(port, caller, socket, rings, null));
    ungreeted.remove(socket);
  }
}
