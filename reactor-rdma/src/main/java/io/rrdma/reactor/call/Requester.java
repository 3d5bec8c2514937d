package io.rrdma.reactor.call;

import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.CallOptions;
import io.rrdma.reactor.Caller;
import io.rrdma.reactor.ClientInterceptor;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.bridge.Overflow;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes the publishers of calls, and brings each subscription to a session. Any thread may call.
 */
public class Requester implements Caller {
  /** Something that needs a session. */
  public interface Waiter {
    void onSession(CallTable calls);

    void onFailure(RdmaException cause);

    /** What a client that balances has given it to keep, if it keeps anything. */
    default @Nullable Assignment assignment() {
      return null;
    }

    default void assign(Assignment given) {}
  }

  /** Where calls go: to one peer, or to whichever server a client is connected to. */
  public static class Target {
    private final Loop loop;
    private final CallErrors errors;
    private final CallCounters counters;
    private final AtomicLong made;
    private final Patience patience = new Patience();
    private final VirtualWakeUps wakeUps;
    private final @Nullable Overflow overflow;
    private @Nullable CallTable current;
    private volatile @Nullable RdmaException refusal;

    public Target(Loop loop, CallScope scope) {
      this.loop = loop;
      wakeUps = new VirtualWakeUps(loop);
      Quota slots = scope.limits().overflowSlots();
      overflow = slots == null ? null : new Overflow(loop, slots);
      errors = scope.errors();
      counters = scope.counters();
      made = counters.partOf(CallCounter.CALLS_MADE, loop);
    }

    public final Loop loop() {
      return loop;
    }

    /** Sends calls to this session from now on, or to none. For the loop's thread. */
    public final void use(@Nullable CallTable calls) {
      current = calls;
    }

    /** Takes no new work from now on. */
    public final void refuse(RdmaException cause) {
      refusal = cause;
    }

    public final @Nullable RdmaException refusal() {
      return refusal;
    }

    /**
     * Runs the work that was accepted while the ring was full, which later tasks may have passed.
     */
    public final void runOverflow() {
      if (overflow != null) {
        overflow.drain();
      }
    }

    /** Runs new work on the loop, or returns why not. */
    public final @Nullable RdmaException submit(Runnable work) {
      RdmaException refused = refusal;
      if (refused != null) {
        return refused;
      }
      if (loop.inLoop() && !loop.isClosed()) {
        work.run();
      } else if (!(overflow == null ? loop.tryExecute(work) : overflow.tryExecute(work))) {
        return loop.isClosed()
            ? CallErrors.closed("transport")
            : new RdmaException(
                Reason.LIMIT_REACHED,
                "The limit rrdma.transport.commandSlots is reached: start fewer calls at once, see"
                    + " whether a handler blocks the loop, or raise it");
      }
      return null;
    }

    /** Gives the waiter a session or an error, now or later. For the loop's thread. */
    public final void dispatch(Waiter waiter) {
      if (current != null) {
        waiter.onSession(current);
      } else {
        await(waiter);
      }
    }

    /** Withdraws a waiter that has had neither. For the loop's thread. */
    public void forget(Waiter waiter) {}

    /** Why calls wait here for a session, if they can. For the loop's thread. */
    public @Nullable RdmaException whyWaiting() {
      return null;
    }

    /** The target of a new call, which is another if a client has several loops. */
    protected Target next() {
      return this;
    }

    /** There is no session now. A target that can get one keeps the waiter until then. */
    protected void await(Waiter waiter) {
      waiter.onFailure(CallErrors.closed("connection"));
    }

    <T> BlockingReply<T> newWait() {
      return new BlockingReply<>(loop, patience, wakeUps);
    }

    CallErrors errors() {
      return errors;
    }

    /** For the loop's thread. */
    void countMade() {
      made.setOpaque(made.getPlain() + 1);
    }

    void count(CallCounter counter) {
      counters.add(counter);
    }
  }

  /** A request or a send. */
  private final class Reply<I, O> extends Mono<O> {
    private final RouteSpec<I, O> route;
    private final I request;

    Reply(RouteSpec<I, O> route, I request) {
      this.route = route;
      this.request = request;
    }

    Mono<O> assembled() {
      return onAssembly(this);
    }

    @Override
    public void subscribe(CoreSubscriber<? super O> subscriber) {
      start(CallFrames.REQUEST, route, request, subscriber);
    }

    @Override
    public @Nullable O block() {
      return await(null);
    }

    @Override
    public @Nullable O block(Duration timeout) {
      return await(timeout);
    }

    /** The wait and the call need the same loop. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable O await(@Nullable Duration timeout) {
      Target chosen = target.next();
      Reply<I, O> call =
          chosen == target
              ? this
              : new Requester(api, chosen, interceptors, options).new Reply<>(route, request);
      return chosen.<O>newWait().block(call, timeout);
    }
  }

  /** A stream, an upload or a duplex call, or any call as an interceptor gets it. */
  private final class Replies<O> extends Flux<O> {
    private final int kind;
    private final RouteSpec<?, O> route;
    private final Object input;

    Replies(int kind, RouteSpec<?, O> route, Object input) {
      this.kind = kind;
      this.route = route;
      this.input = input;
    }

    Flux<O> assembled() {
      return onAssembly(this);
    }

    @Override
    public void subscribe(CoreSubscriber<? super O> subscriber) {
      start(kind, route, input, subscriber);
    }
  }

  private final ApiAccess api;
  private final Target target;
  private final List<ClientInterceptor> interceptors;
  private final CallOptions options;
  private final Envelope envelope;

  protected Requester(Target target, CallScope scope) {
    this(scope.api(), target, scope.interceptors(), scope.options());
  }

  private Requester(
      ApiAccess api, Target target, List<ClientInterceptor> interceptors, CallOptions options) {
    this.api = api;
    this.target = target;
    this.interceptors = interceptors;
    this.options = options;
    envelope = api.envelopeOf(options);
  }

  @Override
  public final <I, O> Mono<O> request(Route<I, O> route, I request) {
    return interceptors.isEmpty()
        ? new Reply<>(check(route, request), request).assembled()
        : intercept(CallFrames.REQUEST, route, request).singleOrEmpty();
  }

  @Override
  public final <I, O> Flux<O> stream(Route<I, O> route, I request) {
    return intercept(CallFrames.STREAM, route, request);
  }

  @Override
  public final <I, O> Flux<O> duplex(Route<I, O> route, Publisher<? extends I> requests) {
    return intercept(CallFrames.DUPLEX, route, requests);
  }

  @Override
  public final <I, O> Mono<O> upload(Route<I, O> route, Publisher<? extends I> requests) {
    return intercept(CallFrames.UPLOAD, route, requests).singleOrEmpty();
  }

  @Override
  public final <I> Mono<Void> send(Route<I, Void> route, I message) {
    return request(route, message);
  }

  @Override
  public final Caller withTimeout(Duration timeout) {
    return new Requester(api, target, interceptors, options.withTimeout(timeout));
  }

  @Override
  public final Caller withoutTimeout() {
    return new Requester(api, target, interceptors, options.withoutTimeout());
  }

  @Override
  public final Caller onReplyMetadata(Consumer<Map<String, String>> listener) {
    return new Requester(api, target, interceptors, options.onReplyMetadata(listener));
  }

  @Override
  public final Caller withMetadata(String key, String value) {
    return new Requester(api, target, interceptors, options.withMetadata(key, value));
  }

  private <I, O> RouteSpec<I, O> check(Route<I, O> route, Object input) {
    Objects.requireNonNull(route, "route");
    Objects.requireNonNull(input, "A call's message or publisher is null");
    return api.specOf(route);
  }

  /** The first interceptor makes its call through a requester that has the others. */
  @SuppressWarnings("unchecked") // Interceptors pass on replies of the route's type.
  private <O> Flux<O> intercept(int kind, Route<?, O> route, Object input) {
    RouteSpec<?, O> spec = check(route, input);
    if (interceptors.isEmpty()) {
      return new Replies<>(kind, spec, input).assembled();
    }
    List<ClientInterceptor> others = interceptors.subList(1, interceptors.size());
    Function<CallOptions, Flux<Object>> next =
        changed ->
            (Flux<Object>)
                new Requester(api, target, others, changed).intercept(kind, route, input);
    ClientInterceptor first = interceptors.getFirst();
    return (Flux<O>)
        Flux.defer(
            () ->
                Checkpoint.around(api, next, checked -> first.intercept(route, options, checked)));
  }

  private <O> void start(
      int kind, RouteSpec<?, O> route, Object input, CoreSubscriber<? super O> subscriber) {
    new OutgoingCall<>(target.next(), kind, route, input, envelope, subscriber).start();
  }
}
