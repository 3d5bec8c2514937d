package io.rrdma.reactor.client;

import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.call.Requester.Waiter;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a lane's calls arrive, and wait while it has no session. For the loop's thread. */
final class Lobby extends Requester.Target {
  interface Owner {
    /** Gives the waiter one of several sessions, and returns false if there is none. */
    boolean place(Waiter waiter);

    /** Somebody has begun to wait. */
    void onWaiting();

    /** Some have stopped waiting. */
    void onFewerWaiting();

    /** Why there is no session. */
    RdmaException cause();
  }

  private static final long FOR_EVER = -1;

  private final Owner owner;
  private final Limits limits;
  private final int maxWaiting;
  private final LoopTimer expiry;

  /** Each waiter with the time that it came, oldest first. */
  private final LinkedHashMap<Waiter, Long> waiting = new LinkedHashMap<>();

  private long waitNs = FOR_EVER;
  private @Nullable RdmaException closedBy;

  Lobby(Loop loop, CallScope scope, int maxWaiting, Owner owner) {
    super(loop, scope);
    this.maxWaiting = maxWaiting;
    this.owner = owner;
    limits = scope.limits();
    expiry = loop.timer(this::expire);
  }

  @Override
  protected void await(Waiter waiter) {
    if (closedBy != null) {
      waiter.onFailure(closedBy);
    } else if (owner.place(waiter)) {
      return;
    } else if (waiting.size() >= maxWaiting) {
      waiter.onFailure(
          limits.reached(EndpointSettings.MAX_WAITING_CALLS, "wait for the connection"));
    } else {
      waiting.put(waiter, System.nanoTime());
      if (waitNs != FOR_EVER && !expiry.isSet()) {
        expiry.set(waitNs);
      }
      owner.onWaiting();
    }
  }

  @Override
  public void forget(Waiter waiter) {
    waiting.remove(waiter);
    owner.onFewerWaiting();
  }

  @Override
  public RdmaException whyWaiting() {
    return owner.cause();
  }

  /** Other threads get a recent value. */
  int size() {
    return waiting.size();
  }

  /** Fails those who have waited this long, now and from now on. */
  void limitWait(long limitNs) {
    waitNs = limitNs;
    expire();
  }

  /** Lets everybody wait until there is a reason to give. */
  void liftLimit() {
    waitNs = FOR_EVER;
    expiry.cancel();
  }

  /** Passes on the oldest waiter, to a session that there is now. */
  void admitNext() {
    dispatch(waiting.pollFirstEntry().getKey());
  }

  void failAll(RdmaException cause) {
    take(0).forEach(waiter -> waiter.onFailure(cause));
  }

  /** Fails all who come from now on. */
  void close(RdmaException cause) {
    closedBy = cause;
    use(null);
    liftLimit();
  }

  private void expire() {
    List<Waiter> late = take(waitNs);
    if (!waiting.isEmpty()) {
      expiry.set(waiting.firstEntry().getValue() + waitNs - System.nanoTime());
    }
    if (!late.isEmpty()) {
      RdmaException cause = owner.cause();
      late.forEach(waiter -> waiter.onFailure(cause));
      owner.onFewerWaiting();
    }
  }

  /** Takes them out before any is told, since its subscriber may call again at once. */
  private List<Waiter> take(long olderThanNs) {
    List<Waiter> taken = new ArrayList<>();
    long nowNs = System.nanoTime();
    while (!waiting.isEmpty() && nowNs - waiting.firstEntry().getValue() >= olderThanNs) {
      taken.add(waiting.pollFirstEntry().getKey());
    }
    return taken;
  }
}
