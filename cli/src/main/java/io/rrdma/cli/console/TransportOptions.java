package io.rrdma.cli.console;

import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.settings.SourceChoice;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * A mixin for the commands that make a transport. Each option stands for a system property, and
 * overrides it. The transport checks the values.
 */
public final class TransportOptions {
  private static final String PREFIX = "rrdma.transport.";

  @Option(
      names = "--require-rdma",
      description = "With host:port, fail unless an adapter carries the connection.")
  private boolean requireRdma;

  @Option(
      names = "--traffic-class",
      paramLabel = "N",
      description = "The IP traffic class, from 0 to 255: four times the DSCP, plus the ECN bits.")
  private @Nullable String trafficClass;

  @Option(
      names = "--source-address",
      paramLabel = "IP",
      description = "Connect from this address, and listen on it in place of a wildcard.")
  private @Nullable String sourceAddress;

  @Option(names = "--device", paramLabel = "NAME", description = "Use only this RDMA device.")
  private @Nullable String device;

  @Option(
      names = "--ack-timeout",
      paramLabel = "TIME",
      description = "How long an adapter waits for an acknowledgement, such as 67ms.")
  private @Nullable String ackTimeout;

  /** Makes something from the settings. One that is refused is wrong usage. */
  public static <T> T configured(Supplier<T> made) {
    try {
      return made.get();
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(Console.USAGE, String.valueOf(e.getMessage()), e);
    }
  }

  /** The system properties, with the options. */
  public Properties properties() {
    Properties all = new Properties();
    all.putAll(System.getProperties());
    put(all, "requireRdma", requireRdma ? "true" : null);
    put(all, "trafficClass", trafficClass);
    put(all, "sourceAddress", sourceAddress);
    put(all, "device", device);
    put(all, "ackTimeout", ackTimeout);
    return all;
  }

  /** The transport's settings that were given, by their keys, whose case does not matter. */
  public Map<String, String> given() {
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Properties all = properties();
    all.stringPropertyNames().stream()
        .filter(key -> key.startsWith(PREFIX))
        .forEach(key -> given.put(key, all.getProperty(key).strip()));
    return given;
  }

  /** Where a transport with these settings connects from. */
  public SourceChoice source() {
    List<Setting<String>> known = List.of(SourceChoice.ADDRESS, SourceChoice.DEVICE);
    Settings values = new Settings(PREFIX, List.copyOf(known));
    known.forEach(one -> values.set(one, given().getOrDefault(PREFIX + one.name(), "")));
    return new SourceChoice(values);
  }

  private static void put(Properties all, String name, @Nullable String value) {
    if (value != null) {
      all.keySet().removeIf(key -> key.toString().equalsIgnoreCase(PREFIX + name));
      all.setProperty(PREFIX + name, value);
    }
  }
}
