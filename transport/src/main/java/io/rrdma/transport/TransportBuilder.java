package io.rrdma.transport;

import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.transport.tls.TlsSettings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Engine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The settings of a {@link Transport}. A value that makes no sense is refused with an {@link
 * IllegalArgumentException} that names the setting. The two ends of a connection need not agree.
 */
public final class TransportBuilder {
  static final Setting<Threading> THREADING = Setting.choice("threading", Threading.SHARED);
  static final List<Setting<?>> ALL =
      Stream.of(List.<Setting<?>>of(THREADING), TransportSettings.all(), TlsSettings.ALL)
          .flatMap(List::stream)
          .toList();

  private final Settings settings = new Settings("rrdma.transport.", ALL);
  private ThreadFactory threadFactory =
      Thread.ofPlatform().name("rrdma-loop-", 0).daemon().factory();

  private Supplier<List<Engine>> engines = Engine::all;
  private Tls tls = Tls.NONE;

  TransportBuilder() {}

  /** Which threads do the work. The default is {@link Threading#SHARED}. */
  public TransportBuilder threading(Threading threading) {
    return set(THREADING, threading);
  }

  /** How many loops share the connections. The default is 1. */
  public TransportBuilder loops(int count) {
    return set(TransportSettings.LOOPS, count);
  }

  /** The receive buffers that each connection starts with. The default is 16. */
  public TransportBuilder window(int buffers) {
    return set(TransportSettings.WINDOW, buffers);
  }

  /** The size of a send or receive buffer. The default is 8 KiB. */
  public TransportBuilder bufferBytes(int bytes) {
    return set(TransportSettings.BUFFER_BYTES, (long) bytes);
  }

  /** The longest message. The lower of the two ends' values holds. The default is 64 MiB. */
  public TransportBuilder maxMessageBytes(int bytes) {
    return set(TransportSettings.MAX_MESSAGE_BYTES, (long) bytes);
  }

  /**
   * The memory that partly received messages may take in all. It is off the heap. The default is as
   * much as half the heap, and at least 80 MiB.
   */
  public TransportBuilder maxReassemblyBytes(long bytes) {
    return set(TransportSettings.MAX_REASSEMBLY_BYTES, bytes);
  }

  /** The memory that {@link Loan}s may hold in all. The default is that of reassembly. */
  public TransportBuilder maxKeptBytes(long bytes) {
    return set(TransportSettings.MAX_KEPT_BYTES, bytes);
  }

  /**
   * The shared memory in which large messages on shm are sent, in all. Beyond it they go in
   * fragments. The default is that of reassembly.
   */
  public TransportBuilder maxSharedBytes(long bytes) {
    return set(TransportSettings.MAX_SHARED_BYTES, bytes);
  }

  /**
   * The memory by which the windows of one loop's busy connections may grow. The default is 64 MiB,
   * or as much as a quarter of a smaller heap.
   */
  public TransportBuilder maxWindowBytes(long bytes) {
    return set(TransportSettings.MAX_WINDOW_BYTES, bytes);
  }

  /**
   * The most connections of one loop, which sizes its completion queues. The default is 512. A full
   * loop accepts an eighth more from hosts that have few.
   */
  public TransportBuilder maxConnections(int count) {
    return set(TransportSettings.MAX_CONNECTIONS, count);
  }

  /**
   * The connections that a loop is sized for, in place of a {@link #maxConnections} that it will
   * seldom reach. Further ones add completion queues. The default, 0, means that limit.
   */
  public TransportBuilder plannedConnections(int count) {
    return set(TransportSettings.PLANNED_CONNECTIONS, count);
  }

  /** The unfinished one-sided operations that a connection accepts. The default is 256. */
  public TransportBuilder maxOperations(int count) {
    return set(TransportSettings.MAX_OPERATIONS, count);
  }

  /** The tasks that may wait for a loop, rounded up to a power of two. The default is 16384. */
  public TransportBuilder commandSlots(int count) {
    return set(TransportSettings.COMMAND_SLOTS, count);
  }

  /** How long set-up may take. The default is 10 seconds. */
  public TransportBuilder connectTimeout(Duration timeout) {
    return set(TransportSettings.CONNECT_TIMEOUT, timeout);
  }

  /** How long a peer may be silent before its connection fails. The default is 10 seconds. */
  public TransportBuilder heartbeatTimeout(Duration timeout) {
    return set(TransportSettings.HEARTBEAT_TIMEOUT, timeout);
  }

  /** How long a close may take to drain before it fails. The default is 5 seconds. */
  public TransportBuilder closeTimeout(Duration timeout) {
    return set(TransportSettings.CLOSE_TIMEOUT, timeout);
  }

  /** How long a loop keeps polling after its last work. The default is 250 microseconds. */
  public TransportBuilder sleepAfter(Duration quiet) {
    return set(TransportSettings.SLEEP_AFTER, quiet);
  }

  /**
   * Whether loops never yield or sleep, which takes a core for each thread. The default is no. It
   * has no effect with {@link Threading#CALLER}.
   */
  public TransportBuilder spin(boolean spin) {
    return set(TransportSettings.SPIN, spin);
  }

  /**
   * How long a handler may hold a loop before its stack is logged. The default is 2 seconds. A loop
   * of {@link Threading#CALLER} is not watched.
   */
  public TransportBuilder blockedLoopWarning(Duration limit) {
    return set(TransportSettings.BLOCKED_LOOP_WARNING, limit);
  }

  /**
   * Whether a bare {@code host:port} means an RDMA device or an error, for listening and for
   * connecting. An address with a scheme is not affected. The default is no.
   */
  public TransportBuilder requireRdma(boolean required) {
    return set(TransportSettings.REQUIRE_RDMA, required);
  }

  /**
   * The IP traffic class of what this end sends, from 0 to 255: four times the DSCP, plus the ECN
   * bits. On InfiniBand it is the QoS class, for which the subnet manager gives a service level.
   * The default, 0, leaves it to the host, and for an accepted RoCE connection to the client.
   */
  public TransportBuilder trafficClass(int trafficClass) {
    return set(TransportSettings.TRAFFIC_CLASS, trafficClass);
  }

  /**
   * The IP address of this host that connections are made from, and that a listener binds in place
   * of a wildcard. It has no effect on shm. By default the host's routes choose.
   */
  public TransportBuilder sourceAddress(String address) {
    return set(TransportSettings.SOURCE_ADDRESS, address);
  }

  /**
   * The RDMA device, such as {@code mlx5_0}, of every {@code rdma://} connection that is made or
   * accepted. Its IP addresses are read by {@link #build}. By default any device will do.
   */
  public TransportBuilder device(String name) {
    return set(TransportSettings.DEVICE, name);
  }

  /**
   * How long a RoCE or InfiniBand adapter waits for an acknowledgement before it sends again,
   * rounded up to 4.096 microseconds times a power of two. The default, 0, leaves it to the host,
   * and for an accepted connection to the client.
   */
  public TransportBuilder ackTimeout(Duration timeout) {
    return set(TransportSettings.ACK_TIMEOUT, timeout);
  }

  /**
   * Where {@code shm://} peers meet. The default is the user's own, under {@code /dev/shm}. It is
   * made if it is missing, and refused if another user can write or enter it, except as {@link
   * #shmGroup} allows.
   */
  public TransportBuilder shmDirectory(Path directory) {
    return set(TransportSettings.SHM_DIRECTORY, directory.toString());
  }

  /**
   * The name or number of a Unix group that shares {@link #shmDirectory}. Its members can read and
   * change all that passes through shm there. The default is none.
   */
  public TransportBuilder shmGroup(String group) {
    return set(TransportSettings.SHM_GROUP, group);
  }

  /**
   * Secures each listener and connection that is not given a TLS of its own. The default is none.
   * The properties whose names start with {@code tls}, such as {@code tlsCert}, apply on top of it.
   */
  public TransportBuilder tls(Tls tls) {
    this.tls = Objects.requireNonNull(tls, "tls");
    return this;
  }

  /**
   * The most TLS handshakes that clients may have under way, of which one host gets nine tenths.
   * Further clients are rejected. The default is 512.
   */
  public TransportBuilder maxHandshakes(int count) {
    return set(TransportSettings.MAX_HANDSHAKES, count);
  }

  /** For tests: whether software engines take the liberties that adapters may take. */
  public TransportBuilder adapterTestMode(boolean enabled) {
    return set(TransportSettings.ADAPTER_TEST_MODE, enabled);
  }

  /**
   * Makes the loops' threads, so that they can be named and pinned. With {@link
   * Threading#DEDICATED}, each loop's first thread runs the handlers and its second polls.
   */
  public TransportBuilder threadFactory(ThreadFactory factory) {
    threadFactory = Objects.requireNonNull(factory, "threadFactory");
    return this;
  }

  /**
   * Takes each key that is {@code rrdma.transport.} and the name of a method above other than
   * {@code threadFactory}, such as {@code rrdma.transport.heartbeatTimeout = 30s}. A key under
   * {@code rrdma.} whose group does not exist is refused. Other keys are ignored.
   */
  public TransportBuilder properties(Properties properties) {
    settings.load(properties);
    return this;
  }

  /**
   * Starts the loops.
   *
   * @throws RdmaException if the JVM lacks the flag that Agrona needs, or the thread factory
   *     refuses
   * @throws IllegalArgumentException if settings contradict each other, a TLS file is of no use, or
   *     this host lacks the source address or the device
   */
  public Transport build() {
    return TransportWiring.start(
        settings,
        settings.get(THREADING),
        TlsSettings.apply(settings, tls),
        threadFactory,
        engines);
  }

  /** Lets a test put an engine of its own under the transport. */
  TransportBuilder engines(Supplier<List<Engine>> replacements) {
    engines = replacements;
    return this;
  }

  private <T> TransportBuilder set(Setting<T> setting, T value) {
    settings.set(setting, value);
    return this;
  }
}
