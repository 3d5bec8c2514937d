package io.rrdma.reactor.call;

import io.rrdma.reactor.frame.Failure;

/** What a client that balances learns from one of its calls. For the loop's thread. */
public interface Assignment {
  /** The handler has answered. Only a request's time says how quick its server is. */
  void onAnswered(boolean request);

  /** A request has ended, with an answer or without. */
  void onEnded();

  /** The server says that the call did not run. Returns whether another one should get it. */
  boolean onRefused(Failure refusal);
}
