package io.rrdma.reactor.frame;

import io.rrdma.verbs.RdmaException;

/** The peer broke the call protocol, which costs it the connection. */
public final class Violation extends RdmaException {
  private static final long serialVersionUID = 1;

  /** Takes what was sent, as a noun phrase. */
  public Violation(String what) {
    super(
        Reason.PROTOCOL_VIOLATION,
        "The call protocol was broken by "
            + what
            + ": check that both ends are an RdmaServer or RdmaClient of compatible versions");
  }
}
