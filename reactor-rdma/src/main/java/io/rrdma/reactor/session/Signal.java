package io.rrdma.reactor.session;

import io.rrdma.reactor.call.CallErrors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** An event that happens once. A subscriber that cancels leaves nothing behind. */
final class Signal {
  private final Sinks.Empty<Void> sink = Sinks.empty();
  private final CallErrors errors;

  Signal(CallErrors errors) {
    this.errors = errors;
  }

  /** Completes, or with an error fails. Any thread may call, any number of times. */
  void fire(@Nullable Throwable error) {
    try {
      var _ = error == null ? sink.tryEmitEmpty() : sink.tryEmitError(error);
    } catch (Throwable e) {
      errors.subscriberThrew(e);
    }
  }

  Mono<Void> when() {
    return sink.asMono();
  }
}
