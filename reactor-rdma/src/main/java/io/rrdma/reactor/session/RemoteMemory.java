package io.rrdma.reactor.session;

import io.rrdma.reactor.PeerGrant;
import io.rrdma.reactor.bridge.Handover;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.Grant;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A session's grants and one-sided operations. Cancelling one only stops it from starting: the
 * transport keeps its region in use until its token is back, whoever still listens.
 */
final class RemoteMemory {
  private record Operation(LongFunction<OfferResult> start, Handover<Object> outcome) {}

  private final class OpenGrant implements PeerGrant {
    private final Grant grant;
    private final Sinks.Empty<Void> revoked = Sinks.empty();

    OpenGrant(Grant grant) {
      this.grant = grant;
    }

    @Override
    public RemoteRegion remote() {
      return grant.remote();
    }

    /** The connection's end revokes every grant, and after it the loop may be gone. */
    @Override
    public Mono<Void> revoke() {
      return Mono.fromRunnable(() -> loop.execute(this::startRevoking))
          .then(Mono.firstWithSignal(revoked.asMono(), closed));
    }

    private void startRevoking() {
      long token = ++lastToken;
      if (target.refusal() == null && grant.revoke(token)) {
        revoking.put(token, this);
      }
    }
  }

  private final Requester.Target target;
  private final Loop loop;
  private final Limits limits;
  private final CallErrors errors;
  private final Mono<Void> closed;
  private final Runnable onProgress;
  private final Consumer<RdmaException> abort;
  private final Deque<Operation> queued = new ArrayDeque<>();
  private final Long2ObjectHashMap<Handover<Object>> started = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<OpenGrant> revoking = new Long2ObjectHashMap<>();
  private long lastToken;

  RemoteMemory(
      Requester.Target target,
      CallScope scope,
      Mono<Void> closed,
      Runnable onProgress,
      Consumer<RdmaException> abort) {
    this.target = target;
    this.closed = closed;
    this.onProgress = onProgress;
    this.abort = abort;
    loop = target.loop();
    limits = scope.limits();
    errors = scope.errors();
  }

  /** Gives a {@link PeerGrant} for a grant, and else a {@code Long}. Any thread may call. */
  Mono<Object> submit(LongFunction<OfferResult> start) {
    return Handover.of(
        outcome -> {
          RdmaException refusal = target.submit(() -> begin(new Operation(start, outcome)));
          if (refusal != null) {
            outcome.fail(errors.local(false, refusal));
          }
        },
        unwanted -> {
          if (unwanted instanceof OpenGrant grant) {
            loop.execute(grant::startRevoking);
          }
        });
  }

  void onGranted(long token, Grant grant) {
    finish(token, outcome -> outcome.succeed(new OpenGrant(grant)));
  }

  void onCompletion(long token, long result) {
    OpenGrant granted = revoking.remove(token);
    if (granted != null) {
      errors.signal(granted.revoked::tryEmitEmpty);
    } else {
      finish(token, outcome -> outcome.succeed(result));
    }
  }

  void onFailure(long token, RdmaException cause) {
    if (revoking.remove(token) != null) {
      abort.accept(cause); // Only the connection's end can now take the access away.
    } else {
      finish(token, outcome -> outcome.fail(errors.local(true, cause)));
    }
  }

  void onWritable() {
    while (!queued.isEmpty()) {
      Operation operation = queued.removeFirst();
      if (!tryStart(operation)) {
        queued.addFirst(operation);
        return;
      }
    }
  }

  void failQueued(RdmaException cause) {
    while (!queued.isEmpty()) {
      queued.removeFirst().outcome.fail(errors.local(false, cause));
    }
  }

  boolean isIdle() {
    return queued.isEmpty() && started.isEmpty();
  }

  private void begin(Operation operation) {
    RdmaException refusal = target.refusal();
    if (refusal == null && queued.size() >= limits.openCallsPerPeer()) {
      String remedy = "start fewer operations at once";
      refusal = limits.reached(EndpointSettings.MAX_OPEN_CALLS_PER_PEER, remedy);
    }
    if (refusal != null) {
      operation.outcome.fail(errors.local(false, refusal));
    } else if (!queued.isEmpty() || !tryStart(operation)) {
      queued.add(operation);
    }
  }

  /** Returns false if the operation has to wait, for room or for the connection's end. */
  private boolean tryStart(Operation operation) {
    try {
      if (!operation.outcome.isCancelled()) {
        long token = ++lastToken;
        if (operation.start.apply(token) != OfferResult.ACCEPTED) {
          return false;
        }
        started.put(token, operation.outcome);
      }
    } catch (RuntimeException e) {
      operation.outcome.fail(e instanceof RdmaException known ? errors.local(false, known) : e);
    }
    onProgress.run();
    return true;
  }

  private void finish(long token, Consumer<Handover<Object>> signal) {
    Handover<Object> outcome = started.remove(token);
    if (outcome != null) {
      onProgress.run();
      errors.signal(() -> signal.accept(outcome));
    }
  }
}
