package io.rrdma.reactor.client;

import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import java.util.ArrayDeque;
import java.util.Queue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * Tells subscribers of a client's states, later in the turn, so that they are free to make calls.
 */
final class States extends ReadyTask {
  private final Loop loop;
  private final CallErrors errors;
  private final Queue<ConnectionState> untold = new ArrayDeque<>();
  private final Sinks.Many<ConnectionState> sink =
      Sinks.unsafe().many().replay().latestOrDefault(ConnectionState.IDLE);

  States(Loop loop, CallErrors errors) {
    this.errors = errors;
    this.loop = loop;
  }

  /** Any thread may call. */
  Flux<ConnectionState> flux() {
    return sink.asFlux().onBackpressureLatest();
  }

  void add(ConnectionState state) {
    untold.add(state);
    if (state == ConnectionState.CLOSED) {
      onReady(); // The loop may have no later turn.
    } else {
      loop.schedule(this);
    }
  }

  @Override
  protected void onReady() {
    while (!untold.isEmpty()) {
      ConnectionState state = untold.remove();
      errors.signal(() -> sink.tryEmitNext(state));
      if (state == ConnectionState.CLOSED) {
        errors.signal(sink::tryEmitComplete);
      }
    }
  }
}
