package io.rrdma.reactor;

import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** An event that happens once. A subscriber that cancels leaves nothing behind. */
final class Signal {
  private final Sinks.Empty<Void> sink = Sinks.empty();

  /** Any thread may call, any number of times. */
  void fire() {
    try {
      var _ = sink.tryEmitEmpty();
    } catch (Throwable e) {
      Errors.subscriberThrew(e);
    }
  }

  Mono<Void> when() {
    return sink.asMono();
  }
}
