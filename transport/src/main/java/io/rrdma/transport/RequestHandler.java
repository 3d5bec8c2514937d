package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;

/** What happens on a listener that leaves each answer to the application. Calls come on a loop. */
@FunctionalInterface
public interface RequestHandler {
  /** A client asks to connect. The answer may come later. An exception rejects it. */
  void onRequest(ConnectionRequest request);

  /** As {@link ConnectionHandler#onListenerFailed}. */
  default void onListenerFailed(Listener listener, RdmaException cause) {}
}
