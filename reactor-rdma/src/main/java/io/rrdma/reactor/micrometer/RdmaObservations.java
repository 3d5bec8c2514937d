package io.rrdma.reactor.micrometer;

import io.micrometer.common.KeyValues;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rrdma.reactor.Call;
import io.rrdma.reactor.CallOptions;
import io.rrdma.reactor.ClientInterceptor;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.ServerInterceptor;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * Interceptors that make each call a Micrometer {@code Observation}: {@code rrdma.client.calls}
 * where it is made, and {@code rrdma.server.calls} where it is served. Its tags are {@code route}
 * and {@code outcome}. With a tracer, the trace context crosses as the call's metadata. Give each
 * to its builder first, so that it covers the other interceptors.
 */
@SuppressWarnings("exports") // To require Micrometer transitively would force it on every module.
public final class RdmaObservations {
  private RdmaObservations() {}

  /**
   * Observes the calls that a client makes. A call's parent is the observation in its subscriber's
   * {@code Context}, or else the one that is current on the subscribing thread.
   *
   * @param tags keys and values in turn, which tell this client from others
   */
  public static ClientInterceptor client(ObservationRegistry registry, String... tags) {
    Objects.requireNonNull(registry, "registry");
    KeyValues common = KeyValues.of(tags);
    return (route, options, next) -> {
      if (registry.isNoop()) {
        return next.apply(options);
      }
      return Flux.deferContextual(
          context -> {
            Map<String, String> trace = new LinkedHashMap<>();
            var sender =
                new SenderContext<Map<String, String>>(
                    (_, key, value) -> trace.put(key, value), Kind.CLIENT);
            sender.setCarrier(trace);
            Observation observation = create("rrdma.client.calls", sender, registry, route, common);
            start(observation, context.getOrDefault(ObservedCall.KEY, null), registry);
            return ObservedCall.made(
                observation, Flux.defer(() -> next.apply(carrying(trace, options))));
          });
    };
  }

  /**
   * Observes the calls that reach a handler. The observation is in the {@code Context} of the
   * handler's publisher. It is current while the handler is called, subscribed to or asked for
   * more, and in the tasks that it then gives to Reactor's schedulers, such as a blocking handler.
   *
   * @param tags keys and values in turn, which tell this server from others
   */
  public static ServerInterceptor server(ObservationRegistry registry, String... tags) {
    Objects.requireNonNull(registry, "registry");
    KeyValues common = KeyValues.of(tags);
    return (call, next) -> {
      if (registry.isNoop()) {
        return next;
      }
      var receiver =
          new ReceiverContext<Call>((from, key) -> from.metadata().get(key), Kind.SERVER);
      receiver.setCarrier(call);
      Observation observation =
          create("rrdma.server.calls", receiver, registry, call.route(), common)
              .highCardinalityKeyValue("peer", call.peer().remoteAddress().toString());
      return ObservedCall.served(observation, call, next);
    };
  }

  private static Observation create(
      String name,
      Observation.Context context,
      ObservationRegistry registry,
      Route<?, ?> route,
      KeyValues tags) {
    return Observation.createNotStarted(name, () -> context, registry)
        .contextualName(route.name())
        .lowCardinalityKeyValues(tags)
        .lowCardinalityKeyValue("route", route.name());
  }

  /** A tracer prefers the thread's span to the given parent, so the parent is made current. */
  private static void start(
      Observation observation, @Nullable Observation parent, ObservationRegistry registry) {
    if (parent == null || parent.equals(registry.getCurrentObservation())) {
      observation.start();
    } else {
      try (Observation.Scope _ = parent.openScope()) {
        observation.parentObservation(parent).start();
      }
    }
  }

  private static CallOptions carrying(Map<String, String> trace, CallOptions options) {
    CallOptions all = options;
    for (Map.Entry<String, String> entry : trace.entrySet()) {
      try {
        all = all.withMetadata(entry.getKey(), entry.getValue());
      } catch (IllegalArgumentException _) {
        // The metadata is full. The call matters more than its trace.
      }
    }
    return all;
  }
}
