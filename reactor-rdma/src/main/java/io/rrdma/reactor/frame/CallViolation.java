package io.rrdma.reactor.frame;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;

/** The peer broke the call protocol, which costs it the connection. */
public final class CallViolation extends RdmaException {
  private static final long serialVersionUID = 1;

  /** Takes what was sent, as a noun phrase. */
  public CallViolation(String what) {
    super(
        Reason.PROTOCOL_VIOLATION,
        "The call protocol was broken by "
            + what
            + ": check that both ends are an RdmaServer or RdmaClient of compatible versions");
  }
}
