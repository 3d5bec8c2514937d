package io.rrdma.reactor.client;

import static io.rrdma.reactor.ConnectionState.CLOSED;
import static io.rrdma.reactor.ConnectionState.CONNECTED;
import static io.rrdma.reactor.ConnectionState.CONNECTING;
import static io.rrdma.reactor.ConnectionState.DISCONNECTED;
import static io.rrdma.reactor.ConnectionState.IDLE;

import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * Tells subscribers of a client's states, later in the turn, so that they are free to make calls.
 * The client's state is the best of its lanes'. Any thread may call.
 */
final class States {
  private static final List<ConnectionState> BEST_FIRST =
      List.of(CONNECTED, CONNECTING, DISCONNECTED, IDLE, CLOSED);

  private final CallErrors errors;
  private final List<ConnectionState> ofLanes = new ArrayList<>();
  private final Queue<ConnectionState> untold = new ConcurrentLinkedQueue<>();

  /** How many want the queue told. The first of them does it for all. */
  private final AtomicInteger tellers = new AtomicInteger();

  private final Sinks.Many<ConnectionState> sink =
      Sinks.unsafe().many().replay().latestOrDefault(IDLE);
  private ConnectionState latest = IDLE;

  States(CallErrors errors) {
    this.errors = errors;
  }

  Flux<ConnectionState> flux() {
    return sink.asFlux().onBackpressureLatest();
  }

  /** Returns what takes the states of one more lane, on its loop. */
  synchronized Consumer<ConnectionState> addLane(Loop loop) {
    int lane = ofLanes.size();
    ofLanes.add(IDLE);
    ReadyTask later = ReadyTask.of(this::tell);
    return state -> {
      set(lane, state);
      if (state == CLOSED) {
        tell(); // The loop may have no later turn.
      } else {
        loop.schedule(later);
      }
    };
  }

  private synchronized void set(int lane, ConnectionState state) {
    ofLanes.set(lane, state);
    ConnectionState best = BEST_FIRST.stream().filter(ofLanes::contains).findFirst().orElseThrow();
    if (best != latest) {
      latest = best;
      untold.add(best);
    }
  }

  private void tell() {
    if (tellers.getAndIncrement() > 0) {
      return;
    }
    for (int served = 1; served > 0; served = tellers.addAndGet(-served)) {
      while (!untold.isEmpty()) {
        ConnectionState state = untold.remove();
        errors.signal(() -> sink.tryEmitNext(state));
        if (state == CLOSED) {
          errors.signal(sink::tryEmitComplete);
        }
      }
    }
  }
}
