package io.rrdma.reactor;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * A call as its handler sees it. Any thread may call. It is also in the Reactor {@code Context} of
 * the handler's publisher, under {@code Call.class}, and calls made there inherit its deadline.
 */
public interface Call {
  Route<?, ?> route();

  /** Who made the call. */
  Peer peer();

  Map<String, String> metadata();

  /** The time until the call is cancelled, if it has a deadline. Never negative. */
  Optional<Duration> timeLeft();
}
