package io.rrdma.verbs;

import java.util.function.Consumer;

/** Where work requests end. Adding to a full queue kills it: size it for every request's slot. */
public interface CompletionQueue extends AutoCloseable {
  Device device();

  /** The granted number of entries, which may exceed the request. */
  int capacity();

  /**
   * Removes up to {@code limit} completions without waiting. On a software device this also moves
   * the traffic. The handler may post, but must not poll this queue.
   *
   * @param handler is given a flyweight that is valid until it returns
   * @return how many completions were handled
   * @throws RdmaException if the queue has overrun
   */
  int poll(Consumer<? super Completion> handler, int limit);

  /**
   * Asks for one notification when the next completion is added. Entries that are already there do
   * not count, so poll until empty after arming. A notification with nothing to poll is normal.
   *
   * @param solicitedOnly fire only for a receive that its sender marked, or for an error
   */
  void arm(boolean solicitedOnly);

  /** Replaces what runs on a notification. Any thread may call. */
  void onNotification(Runnable action);

  @Override
  void close();
}
