package io.rrdma.reactor.settings;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.tls.TlsSettings;
import java.time.Duration;
import java.util.List;

/** The settings of servers and clients: their names, defaults and ranges. */
public final class EndpointSettings {
  public static final String SERVER_PREFIX = "rrdma.server.";
  public static final String CLIENT_PREFIX = "rrdma.client.";

  private static final long HEAP = Heap.BYTES;

  /** An open call takes up to about a quarter of this. */
  private static final long HEAP_PER_CALL = 8 << 10;

  private static final long HEAP_PER_WAITER = 4 << 10;

  private static final long MIN_BUFFERED_BYTES = 64 << 10;

  public static final Setting<Integer> MAX_OPEN_CALLS_PER_PEER =
      Setting.count("maxOpenCallsPerPeer", 4096, 1, 1 << 24);
  public static final Setting<Long> MAX_BUFFERED_BYTES_PER_PEER =
      Setting.bytes("maxBufferedBytesPerPeer", HEAP / 16, MIN_BUFFERED_BYTES, Long.MAX_VALUE);
  public static final Setting<Duration> QUEUE_WAIT =
      Setting.duration("queueWait", ofSeconds(30), ZERO, ofDays(365));
  public static final Setting<Duration> SETUP_TIMEOUT =
      Setting.duration("setupTimeout", ofSeconds(10), ofMillis(1), ofHours(1));
  public static final Setting<Duration> DRAIN_TIMEOUT =
      Setting.duration("drainTimeout", ofSeconds(30), ZERO, ofDays(1));

  public static final Setting<Integer> MAX_CONNECTIONS =
      Setting.count("maxConnections", 500, 1, 30_000);
  public static final Setting<Integer> MAX_CONNECTIONS_PER_HOST =
      Setting.count("maxConnectionsPerHost", 0, 0, 30_000);
  public static final Setting<Integer> MAX_OPEN_CALLS =
      Setting.count("maxOpenCalls", (int) Math.min(65_536, HEAP / HEAP_PER_CALL), 1, 1 << 30);
  public static final Setting<Long> MAX_BUFFERED_BYTES =
      Setting.bytes("maxBufferedBytes", HEAP / 4, MIN_BUFFERED_BYTES, Long.MAX_VALUE);

  public static final Setting<String> CREDENTIALS = Setting.text("credentials", "");
  public static final Setting<Boolean> CLEAR_TEXT_CREDENTIALS =
      Setting.flag("clearTextCredentials", false);
  public static final Setting<Duration> CALL_TIMEOUT =
      Setting.duration("callTimeout", ZERO, ZERO, ofDays(365));
  public static final Setting<Duration> CONNECT_WAIT =
      Setting.duration("connectWait", ZERO, ZERO, ofDays(1));
  public static final Setting<Duration> RECONNECT_WAIT =
      Setting.duration("reconnectWait", ofSeconds(10), ZERO, ofDays(1));
  public static final Setting<Integer> MAX_WAITING_CALLS =
      Setting.count(
          "maxWaitingCalls", Math.clamp(HEAP / HEAP_PER_WAITER, 4096, 65_536), 1, 1 << 24);
  public static final Setting<Duration> MIN_BACKOFF =
      Setting.duration("minBackoff", ofMillis(20), ofMillis(1), ofHours(1));
  public static final Setting<Duration> MAX_BACKOFF =
      Setting.duration("maxBackoff", ofSeconds(2), ofMillis(1), ofHours(1));
  public static final Setting<Boolean> BALANCE = Setting.flag("balance", false);
  public static final Setting<Duration> LOOK_UP_INTERVAL =
      Setting.duration("lookUpInterval", ofSeconds(5), ofMillis(1), ofDays(1));
  public static final Setting<Integer> LOOPS = Setting.count("loops", 1, 1, 256);

  public static final List<Setting<?>> SERVER =
      TlsSettings.forServer(
          MAX_CONNECTIONS,
          MAX_CONNECTIONS_PER_HOST,
          MAX_OPEN_CALLS,
          MAX_OPEN_CALLS_PER_PEER,
          MAX_BUFFERED_BYTES,
          MAX_BUFFERED_BYTES_PER_PEER,
          QUEUE_WAIT,
          SETUP_TIMEOUT,
          DRAIN_TIMEOUT);

  public static final List<Setting<?>> CLIENT =
      TlsSettings.forClient(
          CREDENTIALS,
          CLEAR_TEXT_CREDENTIALS,
          CALL_TIMEOUT,
          CONNECT_WAIT,
          RECONNECT_WAIT,
          MAX_WAITING_CALLS,
          MIN_BACKOFF,
          MAX_BACKOFF,
          BALANCE,
          LOOK_UP_INTERVAL,
          LOOPS,
          MAX_OPEN_CALLS_PER_PEER,
          MAX_BUFFERED_BYTES_PER_PEER,
          QUEUE_WAIT,
          SETUP_TIMEOUT,
          DRAIN_TIMEOUT);

  private EndpointSettings() {}
}
