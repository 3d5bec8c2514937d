package io.rrdma.transport.config;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import io.rrdma.cm.Address;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ListenOptions;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.settings.SourceChoice;
import io.rrdma.verbs.engine.EngineOptions;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The settings of a transport: their names, defaults and ranges, and one transport's values. */
public final class TransportSettings {
  public static final int USUAL_CONNECTIONS = 512;

  private static final List<Setting<?>> ALL = new ArrayList<>();

  /** Enough for one host to have a longest message, and a few beside it. */
  private static final long OFF_HEAP_BYTES = Math.max(Heap.BYTES / 2, 80 << 20);

  public static final Setting<Integer> LOOPS = add(Setting.count("loops", 1, 1, 256));
  public static final Setting<Integer> WINDOW =
      add(Setting.count("window", 16, Hello.MIN_WINDOW, Hello.MAX_WINDOW));
  public static final Setting<Long> BUFFER_BYTES =
      add(Setting.bytes("bufferBytes", 8 << 10, Hello.MIN_BUFFER_BYTES, Hello.MAX_BUFFER_BYTES));
  public static final Setting<Long> MAX_MESSAGE_BYTES =
      add(
          Setting.bytes(
              "maxMessageBytes", 64 << 20, Hello.MIN_BUFFER_BYTES, Hello.MAX_MESSAGE_BYTES));
  public static final Setting<Long> MAX_REASSEMBLY_BYTES =
      add(Setting.bytes("maxReassemblyBytes", OFF_HEAP_BYTES, 0, Long.MAX_VALUE));
  public static final Setting<Long> MAX_KEPT_BYTES =
      add(Setting.bytes("maxKeptBytes", OFF_HEAP_BYTES, 0, Long.MAX_VALUE));
  public static final Setting<Long> MAX_SHARED_BYTES =
      add(Setting.bytes("maxSharedBytes", OFF_HEAP_BYTES, 0, Long.MAX_VALUE));
  public static final Setting<Long> MAX_WINDOW_BYTES =
      add(Setting.bytes("maxWindowBytes", Math.min(Heap.BYTES / 4, 64 << 20), 0, 1L << 34));
  public static final Setting<Integer> MAX_CONNECTIONS =
      add(Setting.count("maxConnections", USUAL_CONNECTIONS, 1, WorkId.MAX_CONNECTIONS));
  public static final Setting<Integer> PLANNED_CONNECTIONS =
      add(Setting.count("plannedConnections", 0, 0, WorkId.MAX_CONNECTIONS));
  public static final Setting<Integer> MAX_OPERATIONS =
      add(Setting.count("maxOperations", 256, 1, WorkId.MAX_SLOTS));
  public static final Setting<Integer> COMMAND_SLOTS =
      add(Setting.count("commandSlots", 16_384, 2, 1 << 22));
  public static final Setting<Integer> MAX_HANDSHAKES =
      add(Setting.count("maxHandshakes", USUAL_CONNECTIONS, 1, 1 << 20));
  public static final Setting<Duration> CONNECT_TIMEOUT =
      add(Setting.duration("connectTimeout", ofSeconds(10), ofMillis(1), ofHours(1)));
  public static final Setting<Duration> HEARTBEAT_TIMEOUT =
      add(
          Setting.duration(
              "heartbeatTimeout", ofSeconds(10), ofMillis(Hello.MIN_HEARTBEAT_MS), ofHours(24)));
  public static final Setting<Duration> CLOSE_TIMEOUT =
      add(Setting.duration("closeTimeout", ofSeconds(5), ofMillis(1), ofHours(1)));
  public static final Setting<Duration> SLEEP_AFTER =
      add(Setting.duration("sleepAfter", ofNanos(250_000), Duration.ZERO, ofHours(1)));
  public static final Setting<Boolean> SPIN = add(Setting.flag("spin", false));
  public static final Setting<Duration> BLOCKED_LOOP_WARNING =
      add(Setting.duration("blockedLoopWarning", ofSeconds(2), ofMillis(10), ofHours(24)));
  public static final Setting<Boolean> REQUIRE_RDMA = add(Setting.flag("requireRdma", false));
  public static final Setting<Integer> TRAFFIC_CLASS =
      add(Setting.count("trafficClass", 0, 0, 255));
  public static final Setting<String> SOURCE_ADDRESS = add(SourceChoice.ADDRESS);
  public static final Setting<String> DEVICE = add(SourceChoice.DEVICE);
  public static final Setting<Duration> ACK_TIMEOUT =
      add(Setting.duration("ackTimeout", Duration.ZERO, Duration.ZERO, ofHours(1)));
  public static final Setting<String> SHM_DIRECTORY = add(Setting.text("shmDirectory", ""));
  public static final Setting<String> SHM_GROUP = add(Setting.text("shmGroup", ""));
  public static final Setting<Boolean> ADAPTER_TEST_MODE =
      add(Setting.flag("adapterTestMode", false));

  private static final int HEAP_PER_COMMAND = 24;

  public final boolean dedicated;
  public final boolean polledByCaller;
  public final int loops;
  public final int window;
  public final int bufferBytes;
  public final int maxMessageBytes;
  public final long maxReassemblyBytes;
  public final long maxKeptBytes;
  public final long maxSharedBytes;
  public final long maxWindowBytes;
  public final int maxConnections;
  public final int plannedConnections;
  public final int maxOperations;
  public final int commandSlots;
  public final int maxHandshakes;
  public final Duration connectTimeout;
  public final Duration heartbeatTimeout;
  public final Duration closeTimeout;
  public final long sleepAfterNs;
  public final Duration blockedLoopWarning;
  public final boolean requireRdma;
  public final EngineOptions engineOptions;
  public final SourceChoice source;
  private final int trafficClass;
  private final Duration ackTimeout;

  public TransportSettings(Settings values, boolean dedicated, boolean polledByCaller) {
    this.dedicated = dedicated;
    this.polledByCaller = polledByCaller;
    loops = values.get(LOOPS);
    window = values.get(WINDOW);
    bufferBytes = values.get(BUFFER_BYTES).intValue();
    maxMessageBytes = values.get(MAX_MESSAGE_BYTES).intValue();
    maxReassemblyBytes = values.get(MAX_REASSEMBLY_BYTES);
    maxKeptBytes = values.get(MAX_KEPT_BYTES);
    maxSharedBytes = values.get(MAX_SHARED_BYTES);
    maxWindowBytes = values.get(MAX_WINDOW_BYTES);
    maxConnections = values.get(MAX_CONNECTIONS);
    int planned = values.get(PLANNED_CONNECTIONS);
    plannedConnections = planned == 0 ? maxConnections : Math.min(planned, maxConnections);
    maxOperations = values.get(MAX_OPERATIONS);
    commandSlots = values.get(COMMAND_SLOTS);
    maxHandshakes = values.get(MAX_HANDSHAKES);
    connectTimeout = values.get(CONNECT_TIMEOUT);
    heartbeatTimeout = values.get(HEARTBEAT_TIMEOUT);
    closeTimeout = values.get(CLOSE_TIMEOUT);
    sleepAfterNs = values.get(SPIN) ? Long.MAX_VALUE : values.get(SLEEP_AFTER).toNanos();
    blockedLoopWarning = values.get(BLOCKED_LOOP_WARNING);
    requireRdma = values.get(REQUIRE_RDMA);
    source = new SourceChoice(values);
    trafficClass = values.get(TRAFFIC_CLASS);
    ackTimeout = values.get(ACK_TIMEOUT);
    String directory = values.get(SHM_DIRECTORY);
    String group = values.get(SHM_GROUP);
    if (directory.isEmpty() && !group.isEmpty()) {
      throw new IllegalArgumentException(
          "rrdma.transport.shmGroup is set, but the default directory is one user's: set shmDirectory too");
    }
    engineOptions =
        new EngineOptions(
            !dedicated,
            values.get(ADAPTER_TEST_MODE),
            directory.isEmpty() ? null : Path.of(directory),
            group.isEmpty() ? null : group);
    if (polledByCaller && loops > 1) {
      throw new IllegalArgumentException(
          "rrdma.transport.loops is "
              + loops
              + ", but threading CALLER has one loop: build a transport for each polling thread");
    }
    requireHeap();
  }

  /** All but the threading, whose values the API names. */
  public static List<Setting<?>> all() {
    return List.copyOf(ALL);
  }

  /** The places beyond {@link #maxConnections} for hosts that have few connections. */
  public int reservedConnections() {
    return Math.min(maxConnections / 8, WorkId.MAX_CONNECTIONS - maxConnections);
  }

  /** How to reach an address that has a scheme. Throws if no source can. */
  public ConnectOptions connectOptions(Address peer, Duration timeout) {
    ConnectOptions options =
        ConnectOptions.defaults().withTimeout(timeout).withTypeOfService(trafficClass);
    InetAddress from = source.toward(peer);
    options = from == null ? options : options.withSource(from);
    return ackTimeout.isZero() ? options : options.withAckTimeout(ackTimeout);
  }

  public ListenOptions listenOptions() {
    ListenOptions options =
        ListenOptions.defaults().withTimeout(connectTimeout).withTypeOfService(trafficClass);
    return ackTimeout.isZero() ? options : options.withAckTimeout(ackTimeout);
  }

  private static <T> Setting<T> add(Setting<T> setting) {
    ALL.add(setting);
    return setting;
  }

  private void requireHeap() {
    long bytes = (long) loops * commandSlots * HEAP_PER_COMMAND;
    if (bytes > Heap.BYTES / 8) {
      throw new IllegalArgumentException(
          "commandSlots is %d, so the rings of %d loop(s) take %d MiB, over an eighth of the heap: lower it, or raise -Xmx"
              .formatted(commandSlots, loops, bytes >> 20));
    }
  }
}
