package io.rrdma.reactor;

import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import org.jspecify.annotations.Nullable;

/** Where calls go: to one peer, or to whichever server a client is connected to. */
abstract class CallTarget {
  /** Something that needs a session. */
  interface Waiter {
    void onSession(Session session);

    void onUnavailable(RdmaException cause);
  }

  final Loop loop;
  final ErrorLog errors;
  final Counters counters;
  final Counters.Tally tally;

  CallTarget(Loop loop, Endpoint endpoint) {
    this.loop = loop;
    errors = endpoint.errors;
    counters = endpoint.counters;
    tally = counters.of(loop);
  }

  /** Why new work is not taken, if it is not. Any thread may call. */
  abstract @Nullable RdmaException refusal();

  /** Gives the waiter a session or an error, now or later. For the loop's thread. */
  abstract void dispatch(Waiter waiter);

  /** Withdraws a waiter that has had neither. For the loop's thread. */
  abstract void forget(Waiter waiter);

  /** Runs new work on the loop, or returns why not. Any thread may call. */
  final @Nullable RdmaException submit(Runnable work) {
    RdmaException refusal = refusal();
    if (refusal != null) {
      return refusal;
    }
    if (loop.inLoop() && !loop.isClosed()) {
      work.run();
    } else if (!loop.tryExecute(work)) {
      return loop.isClosed()
          ? Errors.closed("transport")
          : new RdmaException(
              RdmaException.Reason.LIMIT_REACHED,
              "The limit rrdma.transport.commandSlots is reached: start fewer calls at once, see"
                  + " whether a handler blocks the loop, or raise it");
    }
    return null;
  }
}
