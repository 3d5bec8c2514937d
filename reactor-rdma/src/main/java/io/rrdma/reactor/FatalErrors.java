package io.rrdma.reactor;

import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.scheduler.Schedulers;

/**
 * Reactor rethrows an {@code OutOfMemoryError}, a {@code NoClassDefFoundError} and their like in
 * place of signalling them. This catches them wherever a call's publisher runs, and fails the call.
 * It follows the publisher onto Reactor's schedulers, and leaves their other tasks as they are.
 */
final class FatalErrors {
  private static final ThreadLocal<Exchange.@Nullable OfCall> RUNNING = new ThreadLocal<>();

  static {
    Schedulers.onScheduleHook(FatalErrors.class.getName(), FatalErrors::follow);
  }

  private FatalErrors() {}

  /** Runs a step of the call's publisher. Any thread may call. */
  static void guard(Exchange.OfCall call, Runnable step) {
    Exchange.OfCall outer = enter(call);
    try {
      step.run();
    } catch (Throwable e) {
      call.onFatal(Exceptions.unwrap(e));
    } finally {
      enter(outer);
    }
  }

  /** Says whose publisher this thread runs from now on, and returns whose it ran. */
  static Exchange.@Nullable OfCall enter(Exchange.@Nullable OfCall call) {
    Exchange.OfCall outer = RUNNING.get();
    RUNNING.set(call);
    return outer;
  }

  private static Runnable follow(Runnable task) {
    Exchange.OfCall call = RUNNING.get();
    if (call == null) {
      return task;
    }
    return () -> {
      Exchange.OfCall outer = enter(call);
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
