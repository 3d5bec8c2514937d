package io.rrdma.transport.memory;

import io.rrdma.transport.Grant;
import io.rrdma.verbs.RdmaException;

/** Takes the outcomes of a connection's grants and operations. No method throws. */
public interface Tokens {
  void onGranted(long token, Grant grant);

  void onRevoked(long token);

  void onOperated(long token, long result);

  void onFailure(long token, RdmaException cause);

  /** The connection cannot keep its promises, and must give up. */
  void abort(RdmaException cause);

  /** A key that could not be withdrawn may still work, so the peer must lose its way at once. */
  void onExposed(RdmaException cause);
}
