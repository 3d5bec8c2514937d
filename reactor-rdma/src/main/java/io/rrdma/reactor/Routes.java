package io.rrdma.reactor;

import io.rrdma.reactor.frame.CallFrames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * A set of handlers, for a server or a client. Handlers run on a loop's thread and must not block:
 * see {@link #blocking}. An exception or an error from one fails only its call.
 */
public final class Routes {
  /** A request handler that may block. Null stands for an empty reply. */
  @FunctionalInterface
  public interface BlockingHandler<I, O> {
    @Nullable O handle(I request) throws Exception;
  }

  /** The same, with its call. */
  @FunctionalInterface
  public interface BlockingCallHandler<I, O> {
    @Nullable O handle(I request, Call call) throws Exception;
  }

  /**
   * A handler as it was given.
   *
   * @param kind the kind of its calls
   * @param interceptors those of the sets that it came through, the outermost first
   */
  record Entry(
      Route<?, ?> route,
      int kind,
      BiFunction<?, Call, ?> body,
      List<ServerInterceptor> interceptors) {
    Entry within(List<ServerInterceptor> outer) {
      List<ServerInterceptor> all = new ArrayList<>(outer);
      all.addAll(interceptors);
      return new Entry(route, kind, body, all);
    }
  }

  private final Map<Long, Entry> entries = new LinkedHashMap<>();
  private final List<ServerInterceptor> interceptors = new ArrayList<>();

  public Routes() {}

  /** Runs a handler on Reactor's bounded elastic scheduler. A cancelled call interrupts it. */
  public static <I, O> Function<I, Mono<O>> blocking(BlockingHandler<I, O> handler) {
    Objects.requireNonNull(handler, "handler");
    return request ->
        Mono.<O>fromCallable(() -> handler.handle(request))
            .subscribeOn(Schedulers.boundedElastic());
  }

  /** The same, for a handler that also takes its call. */
  public static <I, O> BiFunction<I, Call, Mono<O>> blocking(BlockingCallHandler<I, O> handler) {
    Objects.requireNonNull(handler, "handler");
    return (request, call) ->
        Mono.<O>fromCallable(() -> handler.handle(request, call))
            .subscribeOn(Schedulers.boundedElastic());
  }

  /** Serves {@link Caller#request}, or with a route that has no reply {@link Caller#send}. */
  public <I, O> Routes onRequest(
      Route<I, O> route, Function<? super I, ? extends Mono<? extends O>> handler) {
    Objects.requireNonNull(handler, "handler");
    return onRequest(route, (request, _) -> handler.apply(request));
  }

  public <I, O> Routes onRequest(
      Route<I, O> route, BiFunction<? super I, Call, ? extends Mono<? extends O>> handler) {
    return add(route, CallFrames.REQUEST, handler);
  }

  /** Serves {@link Caller#stream}. */
  public <I, O> Routes onStream(
      Route<I, O> route, Function<? super I, ? extends Publisher<? extends O>> handler) {
    Objects.requireNonNull(handler, "handler");
    return onStream(route, (request, _) -> handler.apply(request));
  }

  public <I, O> Routes onStream(
      Route<I, O> route, BiFunction<? super I, Call, ? extends Publisher<? extends O>> handler) {
    return add(route, CallFrames.STREAM, handler);
  }

  /** Serves {@link Caller#upload}. The requests take one subscriber, and end with the reply. */
  public <I, O> Routes onUpload(
      Route<I, O> route, Function<Flux<I>, ? extends Mono<? extends O>> handler) {
    Objects.requireNonNull(handler, "handler");
    return onUpload(route, (requests, _) -> handler.apply(requests));
  }

  public <I, O> Routes onUpload(
      Route<I, O> route, BiFunction<Flux<I>, Call, ? extends Mono<? extends O>> handler) {
    return add(route, CallFrames.UPLOAD, handler);
  }

  /** Serves {@link Caller#duplex}. The requests take one subscriber, and end with the replies. */
  public <I, O> Routes onDuplex(
      Route<I, O> route, Function<Flux<I>, ? extends Publisher<? extends O>> handler) {
    Objects.requireNonNull(handler, "handler");
    return onDuplex(route, (requests, _) -> handler.apply(requests));
  }

  public <I, O> Routes onDuplex(
      Route<I, O> route, BiFunction<Flux<I>, Call, ? extends Publisher<? extends O>> handler) {
    return add(route, CallFrames.DUPLEX, handler);
  }

  /**
   * Serves {@link Caller#send}, which completes when the handler returns. If the work is a {@code
   * Mono}, give it to {@code onRequest}: nothing here would subscribe to it.
   */
  public <I> Routes onSend(Route<I, Void> route, Consumer<? super I> handler) {
    Objects.requireNonNull(handler, "handler");
    return onSend(route, (message, _) -> handler.accept(message));
  }

  public <I> Routes onSend(Route<I, Void> route, BiConsumer<? super I, Call> handler) {
    Objects.requireNonNull(handler, "handler");
    return onRequest(
        route,
        (message, call) -> {
          handler.accept(message, call);
          return Mono.empty();
        });
  }

  /** Wraps every handler of this set. The first interceptor is the outermost. */
  public Routes intercept(ServerInterceptor interceptor) {
    interceptors.add(Objects.requireNonNull(interceptor, "interceptor"));
    return this;
  }

  void addAll(Routes other) {
    other.entries().forEach(this::add);
  }

  List<Entry> entries() {
    return entries.values().stream().map(entry -> entry.within(interceptors)).toList();
  }

  private Routes add(Route<?, ?> route, int kind, BiFunction<?, Call, ?> handler) {
    Objects.requireNonNull(route, "route");
    add(new Entry(route, kind, Objects.requireNonNull(handler, "handler"), List.of()));
    return this;
  }

  private void add(Entry entry) {
    if (entries.putIfAbsent(entry.route.spec.id(), entry) != null) {
      throw new IllegalArgumentException(
          "There is already a handler for " + entry.route + ": give each its own name");
    }
  }
}
