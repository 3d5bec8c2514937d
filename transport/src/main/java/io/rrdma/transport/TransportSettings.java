package io.rrdma.transport;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import io.rrdma.transport.flow.WorkId;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.engine.EngineOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The settings of a transport: their names, defaults and ranges, and one transport's values. */
final class TransportSettings {
  static final Setting<Threading> THREADING = Setting.choice("threading", Threading.SHARED);
  static final Setting<Integer> LOOPS = Setting.count("loops", 1, 1, 256);
  static final Setting<Integer> WINDOW =
      Setting.count("window", 16, Hello.MIN_WINDOW, Hello.MAX_WINDOW);
  static final Setting<Long> BUFFER_BYTES =
      Setting.bytes("bufferBytes", 8 << 10, Hello.MIN_BUFFER_BYTES, Hello.MAX_BUFFER_BYTES);
  static final Setting<Long> MAX_MESSAGE_BYTES =
      Setting.bytes("maxMessageBytes", 64 << 20, Hello.MIN_BUFFER_BYTES, Hello.MAX_MESSAGE_BYTES);
  static final Setting<Long> MAX_REASSEMBLY_BYTES =
      Setting.bytes("maxReassemblyBytes", Heap.BYTES / 2, 0, Long.MAX_VALUE);
  static final Setting<Integer> MAX_CONNECTIONS =
      Setting.count("maxConnections", 512, 1, WorkId.MAX_CONNECTIONS);
  static final Setting<Integer> MAX_OPERATIONS =
      Setting.count("maxOperations", 256, 1, WorkId.MAX_SLOTS);
  static final Setting<Integer> COMMAND_SLOTS = Setting.count("commandSlots", 16_384, 2, 1 << 22);
  static final Setting<Duration> CONNECT_TIMEOUT =
      Setting.duration("connectTimeout", ofSeconds(10), ofMillis(1), ofHours(1));
  static final Setting<Duration> HEARTBEAT_TIMEOUT =
      Setting.duration(
          "heartbeatTimeout", ofSeconds(10), ofMillis(Hello.MIN_HEARTBEAT_MS), ofHours(24));
  static final Setting<Duration> CLOSE_TIMEOUT =
      Setting.duration("closeTimeout", ofSeconds(5), ofMillis(1), ofHours(1));
  static final Setting<Duration> SLEEP_AFTER =
      Setting.duration("sleepAfter", ofNanos(250_000), Duration.ZERO, ofHours(1));
  static final Setting<Boolean> SPIN = Setting.flag("spin", false);
  static final Setting<Duration> BLOCKED_LOOP_WARNING =
      Setting.duration("blockedLoopWarning", ofSeconds(2), ofMillis(10), ofHours(24));
  static final Setting<Boolean> REQUIRE_RDMA = Setting.flag("requireRdma", false);
  static final Setting<String> SHM_DIRECTORY = Setting.text("shmDirectory", "");
  static final Setting<String> SHM_GROUP = Setting.text("shmGroup", "");
  static final Setting<Boolean> ADAPTER_TEST_MODE = Setting.flag("adapterTestMode", false);

  static final List<Setting<?>> ALL =
      List.of(
          THREADING,
          LOOPS,
          WINDOW,
          BUFFER_BYTES,
          MAX_MESSAGE_BYTES,
          MAX_REASSEMBLY_BYTES,
          MAX_CONNECTIONS,
          MAX_OPERATIONS,
          COMMAND_SLOTS,
          CONNECT_TIMEOUT,
          HEARTBEAT_TIMEOUT,
          CLOSE_TIMEOUT,
          SLEEP_AFTER,
          SPIN,
          BLOCKED_LOOP_WARNING,
          REQUIRE_RDMA,
          SHM_DIRECTORY,
          SHM_GROUP,
          ADAPTER_TEST_MODE);

  private static final int HEAP_PER_COMMAND = 24;

  final Threading threading;
  final int loops;
  final int window;
  final int bufferBytes;
  final int maxMessageBytes;
  final long maxReassemblyBytes;
  final int maxConnections;
  final int maxOperations;
  final int commandSlots;
  final Duration connectTimeout;
  final Duration heartbeatTimeout;
  final Duration closeTimeout;
  final long sleepAfterNs;
  final Duration blockedLoopWarning;
  final boolean requireRdma;
  final EngineOptions engineOptions;

  TransportSettings(Settings values) {
    threading = values.get(THREADING);
    loops = values.get(LOOPS);
    window = values.get(WINDOW);
    bufferBytes = values.get(BUFFER_BYTES).intValue();
    maxMessageBytes = values.get(MAX_MESSAGE_BYTES).intValue();
    maxReassemblyBytes = values.get(MAX_REASSEMBLY_BYTES);
    maxConnections = values.get(MAX_CONNECTIONS);
    maxOperations = values.get(MAX_OPERATIONS);
    commandSlots = values.get(COMMAND_SLOTS);
    connectTimeout = values.get(CONNECT_TIMEOUT);
    heartbeatTimeout = values.get(HEARTBEAT_TIMEOUT);
    closeTimeout = values.get(CLOSE_TIMEOUT);
    sleepAfterNs = values.get(SPIN) ? Long.MAX_VALUE : values.get(SLEEP_AFTER).toNanos();
    blockedLoopWarning = values.get(BLOCKED_LOOP_WARNING);
    requireRdma = values.get(REQUIRE_RDMA);
    String directory = values.get(SHM_DIRECTORY);
    String group = values.get(SHM_GROUP);
    if (directory.isEmpty() && !group.isEmpty()) {
      throw new IllegalArgumentException(
          "rrdma.transport.shmGroup is set, but the default directory is one user's: set shmDirectory too");
    }
    engineOptions =
        new EngineOptions(
            threading != Threading.DEDICATED,
            values.get(ADAPTER_TEST_MODE),
            directory.isEmpty() ? null : Path.of(directory),
            group.isEmpty() ? null : group);
    if (threading == Threading.CALLER && loops > 1) {
      throw new IllegalArgumentException(
          "rrdma.transport.loops is "
              + loops
              + ", but threading CALLER has one loop: build a transport for each polling thread");
    }
    requireHeap();
  }

  /** The completions that one connection can have waiting. */
  int completionsPerConnection() {
    return window + DeviceContext.sendDepth(window);
  }

  /** The spare connections' room is for the late completions of closed ones. */
  long completionsPerLoop() {
    return (maxConnections + reservedConnections() + 2L) * completionsPerConnection();
  }

  /** The places beyond {@link #maxConnections} for hosts that have few connections. */
  int reservedConnections() {
    return Math.min(maxConnections / 8, WorkId.MAX_CONNECTIONS - maxConnections);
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
