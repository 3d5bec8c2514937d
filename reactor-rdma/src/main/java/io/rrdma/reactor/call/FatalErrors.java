package io.rrdma.reactor.call;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Reactor rethrows an {@code OutOfMemoryError}, a {@code NoClassDefFoundError} and their like in
 * place of signalling them. This catches them wherever a call's publisher runs, and fails the call.
 * It follows the publisher onto Reactor's schedulers, and leaves their other tasks as they are.
 */
final class FatalErrors {
  /** Passes signals on as they are, and guards each request. */
  private static final class Relay implements CoreSubscriber<Object>, Subscription, Scannable {
    private final CoreSubscriber<? super Object> actual;
    private final OpenCall call;
    private Subscription upstream = Operators.emptySubscription();
    private boolean subscribed;

    Relay(CoreSubscriber<? super Object> actual, OpenCall call) {
      this.actual = actual;
      this.call = call;
    }

    /** A handler that throws before it has a publisher fails in the interceptors' sight. */
    void subscribeTo(Flux<Object> handler) {
      try {
        handler.subscribe(this);
      } catch (VirtualMachineError | LinkageError e) {
        if (subscribed) {
          throw e;
        }
        Operators.error(actual, e);
      }
    }

    @Override
    @SuppressWarnings("rawtypes")
    public @Nullable Object scanUnsafe(Attr key) {
      return key.equals(Attr.PARENT) ? upstream : null;
    }

    @Override
    public Context currentContext() {
      return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription offered) {
      subscribed = true;
      upstream = offered;
      actual.onSubscribe(this);
    }

    @Override
    public void onNext(Object message) {
      actual.onNext(message);
    }

    @Override
    public void onError(Throwable error) {
      actual.onError(error);
    }

    @Override
    public void onComplete() {
      actual.onComplete();
    }

    @Override
    public void request(long count) {
      run(call, () -> upstream.request(count));
    }

    @Override
    public void cancel() {
      upstream.cancel();
    }
  }

  private static final ThreadLocal<@Nullable OpenCall> RUNNING = new ThreadLocal<>();

  static {
    Schedulers.onScheduleHook(FatalErrors.class.getName(), FatalErrors::follow);
  }

  private FatalErrors() {}

  /** A handler as an interceptor gets it, to subscribe to and request from on any thread. */
  static Flux<Object> guard(Flux<Object> handler, OpenCall call) {
    return new Flux<>() {
      @Override
      public void subscribe(CoreSubscriber<? super Object> actual) {
        run(call, () -> new Relay(actual, call).subscribeTo(handler));
      }
    };
  }

  /** Runs a step of the call's publisher. Any thread may call. */
  private static void run(OpenCall call, Runnable step) {
    OpenCall outer = enter(call);
    try {
      step.run();
    } catch (Throwable e) {
      call.onFatal(Exceptions.unwrap(e));
    } finally {
      enter(outer);
    }
  }

  /** Says whose publisher this thread runs from now on, and returns whose it ran. */
  static @Nullable OpenCall enter(@Nullable OpenCall call) {
    OpenCall outer = RUNNING.get();
    RUNNING.set(call);
    return outer;
  }

  private static Runnable follow(Runnable task) {
    OpenCall call = RUNNING.get();
    if (call == null) {
      return task;
    }
    return () -> {
      OpenCall outer = enter(call);
      try {
        task.run();
      } catch (VirtualMachineError | LinkageError e) {
        call.onFatal(e);
        throw e;
      } finally {
        enter(outer);
      }
    };
  }
}
