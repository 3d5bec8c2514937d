package io.rrdma.spark.node;

import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.UUID;
import org.apache.spark.SparkConf;
import org.apache.spark.network.netty.SparkTransportConf;
import org.apache.spark.network.util.TransportConf;
import scala.Option;
import scala.Tuple2;

/** The settings under {@code spark.shuffle.rrdma.}, and what Spark's own mean for the transport. */
public final class ShuffleSettings {
  enum EngineName {
    AUTO,
    SHM,
    IWARP,
    RDMA
  }

  static final String PREFIX = "spark.shuffle.rrdma.";
  static final String TRANSPORT = PREFIX + "transport.";

  static final Setting<EngineName> ENGINE = Setting.choice("engine", EngineName.AUTO);
  static final Setting<Integer> PORT = Setting.count("port", 0, 0, 65535);
  static final Setting<Long> READ_THRESHOLD =
      Setting.bytes("readThreshold", 128 << 10, 1, Long.MAX_VALUE);
  static final Setting<Long> MAX_MAPPED_BYTES =
      Setting.bytes("maxMappedBytes", 1 << 30, 0, Long.MAX_VALUE);
  static final Setting<Long> MAX_BUFFER_BYTES =
      Setting.bytes("maxBufferBytes", Runtime.getRuntime().maxMemory() / 4, 0, Long.MAX_VALUE);

  /** The transport's settings that the shuffle cannot work with another value of. */
  private static final List<String> FIXED = List.of("maxMessageBytes", "tlsOneSided");

  private static final Duration LONGEST_TIMEOUT = Duration.ofHours(1);
  private static final int USUAL_CONNECTIONS = 512;
  private static final int MOST_CONNECTIONS = 8192;

  private final SparkConf conf;
  private final TransportConf network;
  private final Settings own =
      new Settings(
          PREFIX, List.of(ENGINE, PORT, READ_THRESHOLD, MAX_MAPPED_BYTES, MAX_BUFFER_BYTES));
  private final Settings transport = new Settings(TRANSPORT, Transport.settings());
  private final Properties forBuilder = new Properties();

  /**
   * Reads and checks everything that does not depend on the host.
   *
   * @throws IllegalArgumentException naming a setting that is unknown, bad or cannot be honoured
   */
  public ShuffleSettings(SparkConf conf) {
    this.conf = conf;
    network = SparkTransportConf.fromSparkConf(conf, "shuffle", 0, Option.empty(), Option.empty());
    for (Tuple2<String, String> entry : conf.getAll()) {
      load(entry._1(), entry._2());
    }
    if (transportValue("threading") == Threading.CALLER) {
      throw new IllegalArgumentException(TRANSPORT + "threading cannot be CALLER: nobody polls");
    }
    boolean hasTls =
        !transportValue("tlsCert").equals("") || transportValue("tlsJvmDefaults").equals(true);
    SparkDemands.check(conf, hasTls);
  }

  <T> T get(Setting<T> setting) {
    return own.get(setting);
  }

  TransportConf network() {
    return network;
  }

  /** How long Spark lets a peer be silent, which allows for its collections. */
  Duration timeout() {
    return bounded(network.connectionTimeoutMs());
  }

  private static Duration bounded(long timeoutMs) {
    return timeoutMs <= 0
        ? LONGEST_TIMEOUT
        : Duration.ofMillis(Math.clamp(timeoutMs, 1000, LONGEST_TIMEOUT.toMillis()));
  }

  TransportBuilder transportBuilder() {
    int executors =
        Math.max(
            conf.getInt("spark.executor.instances", 0),
            conf.getInt("spark.dynamicAllocation.maxExecutors", 0));
    return Transport.builder()
        .heartbeatTimeout(timeout())
        .connectTimeout(bounded(network.connectionCreationTimeoutMs()))
        .blockedLoopWarning(timeout())
        .maxConnections(Math.clamp(3L * executors, USUAL_CONNECTIONS, MOST_CONNECTIONS))
        .maxMessageBytes(ShuffleWire.MAX_MESSAGE_BYTES)
        .sleepAfter(Duration.ZERO) // The cores are the tasks'.
        .properties(forBuilder);
  }

  /** Where to listen, in the order in which to try. Several executors may share a host. */
  List<String> listenAddresses(String host) {
    if (get(ENGINE) == EngineName.SHM) {
      return List.of("shm://spark-" + UUID.randomUUID());
    }
    int first = get(PORT);
    int last = first == 0 ? 0 : Math.min(65535, first + conf.getInt("spark.port.maxRetries", 16));
    List<String> addresses = new ArrayList<>();
    for (int port = first; port <= last; port++) {
      addresses.add(address(host, port));
    }
    return addresses;
  }

  String address(String host, int port) {
    EngineName engine = get(ENGINE);
    String scheme = engine == EngineName.AUTO ? "" : engine.name().toLowerCase(Locale.ROOT) + "://";
    boolean needsBrackets = host.contains(":") && !host.startsWith("[");
    return scheme + (needsBrackets ? "[" + host + "]" : host) + ":" + port;
  }

  private void load(String key, String value) {
    Properties one = new Properties();
    if (startsWith(key, TRANSPORT)) {
      String name = key.substring(TRANSPORT.length());
      if (FIXED.stream().anyMatch(name::equalsIgnoreCase)) {
        throw new IllegalArgumentException(TRANSPORT + name + " cannot be set for the shuffle");
      }
      one.setProperty(TRANSPORT + name, value);
      transport.load(one);
      forBuilder.setProperty("rrdma.transport." + name, value);
    } else if (startsWith(key, PREFIX)) {
      one.setProperty(PREFIX + key.substring(PREFIX.length()), value);
      own.load(one);
    }
  }

  private Object transportValue(String name) {
    return transport.get(
        Transport.settings().stream().filter(s -> s.name().equals(name)).findAny().orElseThrow());
  }

  private static boolean startsWith(String key, String prefix) {
    return key.regionMatches(true, 0, prefix, 0, prefix.length());
  }
}
