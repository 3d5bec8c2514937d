package io.rrdma.reactor.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/**
 * Shows counters to Micrometer, which reads them when it publishes: no message pays for that.
 * {@code CALLS_MADE} becomes {@code rrdma.calls.made}, and the transport's {@code BYTES_SENT}
 * becomes {@code rrdma.transport.bytes.sent}. Levels are gauges.
 */
@SuppressWarnings("exports") // To require Micrometer transitively would force it on every module.
public final class RdmaMetrics {
  private RdmaMetrics() {}

  /**
   * The counters of a server or a client, and of its transport.
   *
   * @param tags keys and values in turn, which tell this endpoint from others
   */
  public static MeterBinder of(RdmaEndpoint endpoint, String... tags) {
    Tags all = Tags.of(tags);
    MeterBinder transport = of(endpoint.transport(), tags);
    return registry -> {
      for (CallCounter counter : CallCounter.values()) {
        String name = name("rrdma.", counter);
        register(registry, name, counter.isLevel(), all, endpoint, it -> it.count(counter));
      }
      transport.bindTo(registry);
    };
  }

  /** The counters of a transport alone. */
  public static MeterBinder of(Transport transport, String... tags) {
    Tags all = Tags.of(tags);
    return registry -> {
      for (Counter counter : Counter.values()) {
        String name = name("rrdma.transport.", counter);
        register(registry, name, counter.isLevel(), all, transport, it -> it.count(counter));
      }
    };
  }

  private static String name(String prefix, Enum<?> counter) {
    return prefix + counter.name().toLowerCase(Locale.ROOT).replace('_', '.');
  }

  private static <T> void register(
      MeterRegistry registry,
      String name,
      boolean level,
      Tags tags,
      T source,
      ToDoubleFunction<T> value) {
    if (level) {
      Gauge.builder(name, source, value).tags(tags).register(registry);
    } else {
      FunctionCounter.builder(name, source, value).tags(tags).register(registry);
    }
  }
}
