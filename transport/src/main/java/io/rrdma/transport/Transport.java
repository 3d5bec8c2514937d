package io.rrdma.transport;

import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One or more loops, and the connections and memory that they serve. Any thread may call, apart
 * from {@link #poll()}. After {@link #close} every call that starts something throws an {@link
 * RdmaException} with reason {@code CLOSED}.
 */
public interface Transport extends AutoCloseable {
  static TransportBuilder builder() {
    return new TransportBuilder();
  }

  /**
   * Makes a transport on the loops of these, such as those that a framework's threads poll. It has
   * the settings and the TLS of the first, but listeners, connections, regions and limits of its
   * own. It closes when any of them does. If the application polls the loops, its own {@link
   * #close} does not wait.
   */
  static Transport onLoopsOf(List<Transport> hosts) {
    return TransportWiring.guest(hosts);
  }

  /** The settings under {@code rrdma.transport.}, for a framework that maps its own onto them. */
  static List<Setting<?>> settings() {
    return TransportBuilder.ALL;
  }

  /**
   * Binds an address, and returns once it is bound. Accepted connections are spread over the loops,
   * so with several loops the handler is called from several threads.
   *
   * @throws RdmaException if the address is malformed or in use
   */
  Listener listen(String address, ConnectionHandler handler);

  /** Listens with this TLS, or with none, in place of {@linkplain #tls() the transport's}. */
  Listener listen(String address, Tls tls, ConnectionHandler handler);

  /**
   * Like the other {@code listen}, but {@code chooser} names the loop of each connection: one of
   * this transport, or of {@code others}, which have the same shm settings. It is called on the
   * loop that listens. If it returns null or a loop that has not joined, the loops take turns.
   * Called on a loop, this returns before the other loops have joined.
   */
  Listener listen(
      String address,
      ConnectionHandler handler,
      List<Transport> others,
      Supplier<@Nullable Loop> chooser);

  /** The same, with this TLS in place of {@linkplain #tls() the transport's}. */
  Listener listen(
      String address,
      Tls tls,
      ConnectionHandler handler,
      List<Transport> others,
      Supplier<@Nullable Loop> chooser);

  /**
   * Binds an address on one loop, and leaves it to the handler whether each client is accepted,
   * when, and by which transport.
   *
   * @throws RdmaException if the address is malformed or in use
   */
  Listener listenForRequests(String address, RequestHandler handler);

  /**
   * Accepts a request on the {@linkplain #nextLoop next loop}. It may have come to another
   * transport with the same shm settings, whose TLS applies. The handler gets {@code onConnected},
   * or else {@code onClosed} with the cause.
   *
   * @throws IllegalStateException if the request has been answered
   */
  Connection accept(ConnectionRequest request, ConnectionHandler handler);

  /**
   * Starts to connect. The handler gets {@code onConnected}, or else {@code onClosed} with the
   * cause. A connection that is started on a loop's thread stays on that loop.
   *
   * @throws RdmaException if the address is malformed
   */
  Connection connect(String address, ConnectionHandler handler);

  /** Connects with this TLS, or with none, in place of {@linkplain #tls() the transport's}. */
  Connection connect(String address, Tls tls, ConnectionHandler handler);

  /**
   * What a listener or a connection uses unless it is given its own. It may be {@link Tls#NONE}.
   */
  Tls tls();

  /**
   * With {@link Threading#CALLER}, sends what was offered and runs the handlers, without waiting.
   * The first thread to poll or send becomes the loop's thread, for as long as it lives.
   *
   * @return the work done, which is 0 if the caller may idle
   */
  int poll();

  /**
   * Like {@link #poll()}, but if there is no work, sleeps until there is, a timer has run or the
   * time is over.
   */
  int poll(Duration timeout);

  /** The same, for a caller whose time-out differs each time and who wants no garbage. */
  int poll(long timeout, TimeUnit unit);

  /** Makes a {@link #poll(Duration)} that sleeps return, or else the next one. */
  void wakeup();

  List<Loop> loops();

  /** The caller's own loop if it has one here, or else each loop in turn. */
  Loop nextLoop();

  /** Allocates zeroed memory. On shm, peers read it without this process's help. */
  Region allocate(long bytes);

  /**
   * Maps the whole of an existing file, to read and write. Do not truncate it while it is mapped.
   */
  Region map(Path file);

  /**
   * Like {@link #map(Path)}, for a part of the file that may start at any byte.
   *
   * @throws IllegalArgumentException if the offset is negative or the part is empty
   * @throws io.rrdma.verbs.RdmaException with reason {@code INVALID_ARGUMENT} if the file cannot be
   *     opened, or ends before the part does
   */
  Region map(Path file, long offset, long length);

  /**
   * Like {@link #map(Path, long, long)}, but needs only the right to read the file. The region can
   * be granted for {@link Access#READ} and be the source of a write. On shm, a peer that may open
   * the file makes its long reads without this process's help.
   */
  Region mapReadOnly(Path file, long offset, long length);

  /**
   * Uses the application's native memory. Freeing it before the region is closed can crash the JVM.
   */
  Region registerUnsafe(MemorySegment memory);

  /** A recent value of a counter. */
  long count(Counter counter);

  /** The state of each connection, a line each, for people. It works while a loop is stuck. */
  String dump();

  /**
   * Closes the listeners, closes each connection in good order, frees the regions and ends the
   * threads. It waits for that, unless a handler is the caller. With {@link Threading#CALLER} it
   * polls for itself, and so belongs to the loop's thread while that thread lives. It also polls
   * any other transport of that thread which it is connected to.
   */
  @Override
  void close();
}
