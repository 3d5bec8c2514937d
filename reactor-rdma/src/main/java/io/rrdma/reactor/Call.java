package io.rrdma.reactor;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import reactor.core.publisher.Mono;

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

  /**
   * Completes when the server drains, or for a client's handler also when that client does. The
   * call goes on. An endless stream ends cleanly with {@code takeUntilOther(call.onDrain())}, and a
   * caller that then subscribes again reaches another server. Do not end a finite stream so: its
   * caller would take it for whole.
   */
  Mono<Void> onDrain();

  /**
   * Adds or replaces an entry for {@link Caller#onReplyMetadata} and {@link
   * CallException#metadata()}. It arrives before any reply, end or error that the handler gives
   * afterwards. It is dropped once the call has ended, or if the caller's release knows no such
   * metadata.
   *
   * @throws IllegalArgumentException if the entries take more than 16 KiB in all
   */
  void putReplyMetadata(String key, String value);
}
