package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.reactor.call.ApiAccess;
import io.rrdma.reactor.call.CallCounters;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Envelope;
import io.rrdma.reactor.call.Handler;
import io.rrdma.reactor.client.ClientEndpoint;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.server.Admission;
import io.rrdma.reactor.server.ServerEndpoint;
import io.rrdma.reactor.session.SessionGroup.Plan;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.settings.Settings;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** Builds servers and clients. No other class of this package knows what implements them. */
final class Wiring implements ApiAccess {
  private static final Wiring API = new Wiring();

  private Wiring() {}

  static RdmaServer bind(ServerBuilder builder, String address) {
    Settings settings = builder.settings;
    Limits limits =
        Limits.of(
            EndpointSettings.SERVER_PREFIX,
            EndpointSettings.SERVER,
            settings,
            builder.transport.sharesLoops());
    CallScope scope = scope(limits, builder.routes, CallOptions.NONE, List.of());
    Plan plan = new Plan(settings, builder.transport, scope, builder.terms);
    return ServerEndpoint.bind(
        address, plan, new Admission(builder.admission, builder.identification), builder.onPeer);
  }

  static RdmaClient client(ClientBuilder builder, List<Address> addresses) {
    return ClientEndpoint.to(addresses, plan(builder));
  }

  static RdmaClient client(ClientBuilder builder, Publisher<? extends Collection<String>> source) {
    return ClientEndpoint.following(source, plan(builder));
  }

  private static Plan plan(ClientBuilder builder) {
    Settings settings = builder.settings;
    Limits limits =
        Limits.of(
            EndpointSettings.CLIENT_PREFIX,
            EndpointSettings.CLIENT,
            settings,
            builder.transport.sharesLoops());
    Duration timeout = settings.get(EndpointSettings.CALL_TIMEOUT);
    CallOptions options =
        timeout.isZero() ? CallOptions.NONE : CallOptions.NONE.withTimeout(timeout);
    CallScope scope = scope(limits, builder.routes, options, List.copyOf(builder.interceptors));
    return new Plan(settings, builder.transport, scope, builder.terms);
  }

  private static CallScope scope(
      Limits limits, Routes routes, CallOptions options, List<ClientInterceptor> interceptors) {
    Long2ObjectHashMap<Handler> handlers = new Long2ObjectHashMap<>();
    for (Routes.Entry entry : routes.entries()) {
      RouteSpec<?, ?> spec = entry.route().spec;
      handlers.put(
          spec.id(),
          Handler.of(entry.route(), spec, entry.kind(), entry.body(), entry.interceptors()));
    }
    return new CallScope(
        API, limits, handlers, options, interceptors, new CallErrors(API), new CallCounters());
  }

  @Override
  public <I, O> RouteSpec<I, O> specOf(Route<I, O> route) {
    return route.spec;
  }

  @Override
  public Envelope envelopeOf(CallOptions options) {
    return new Envelope(
        options.timeoutNs,
        options.inheritsDeadline,
        options.encodedMetadata,
        options.replyListener);
  }

  @Override
  public CallException exception(
      Failure failure, Map<String, String> metadata, @Nullable Throwable cause) {
    return new CallException(
        failure.reason(), failure.mayHaveRun(), failure.status(), failure.text(), metadata, cause);
  }

  @Override
  public boolean isAnswer(CallException error) {
    return error.isAnswer;
  }
}
