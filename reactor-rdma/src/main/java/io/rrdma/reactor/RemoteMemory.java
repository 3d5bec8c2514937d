package io.rrdma.reactor;

import io.rrdma.reactor.resource.Handover;
import io.rrdma.transport.Grant;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import java.util.LinkedHashSet;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import reactor.core.publisher.Mono;

/**
 * A session's grants and one-sided operations. Cancelling one only stops it from starting: the
 * transport keeps its region in use until its token is back, whoever still listens.
 */
final class RemoteMemory {
  private static final class Operation {
    final LongFunction<OfferResult> start;
    final Handover<Object> outcome;

    Operation(LongFunction<OfferResult> start, Handover<Object> outcome) {
      this.start = start;
      this.outcome = outcome;
    }
  }

  private final class OpenGrant implements PeerGrant {
    private final Grant grant;
    private final Signal revoked = new Signal(session.endpoint.errors);

    OpenGrant(Grant grant) {
      this.grant = grant;
    }

    @Override
    public RemoteRegion remote() {
      return grant.remote();
    }

    @Override
    public Mono<Void> revoke() {
      return Mono.defer(
          () -> {
            startRevoking();
            // The connection's end revokes every grant, and after it the loop may be gone.
            return Mono.firstWithSignal(revoked.when(), session.peer.onClose());
          });
    }

    void startRevoking() {
      session.execute(
          () -> {
            long token = ++lastToken;
            if (session.end() == null && grant.revoke(token)) {
              revoking.put(token, this);
            }
          });
    }
  }

  private final Session session;
  private final LinkedHashSet<Operation> queued = new LinkedHashSet<>();
  private final Long2ObjectHashMap<Operation> started = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<OpenGrant> revoking = new Long2ObjectHashMap<>();
  private long lastToken;

  RemoteMemory(Session session) {
    this.session = session;
  }

  /** Any thread may call. */
  Mono<Long> operate(LongFunction<OfferResult> start) {
    return submit(start).cast(Long.class);
  }

  /** Any thread may call. */
  Mono<PeerGrant> grant(LongFunction<OfferResult> start) {
    return submit(start).cast(PeerGrant.class);
  }

  void onGranted(long token, Grant grant) {
    finish(token, outcome -> outcome.succeed(new OpenGrant(grant)));
  }

  void onCompletion(long token, long result) {
    OpenGrant granted = revoking.remove(token);
    if (granted != null) {
      granted.revoked.fire(null);
    } else {
      finish(token, outcome -> outcome.succeed(result));
    }
  }

  void onFailure(long token, RdmaException cause) {
    if (revoking.remove(token) != null) {
      session.abort(cause); // Only the connection's end can now take the access away.
    } else {
      finish(token, outcome -> outcome.fail(Errors.local(null, true, cause)));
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
      queued.removeFirst().outcome.fail(Errors.local(null, false, cause));
    }
  }

  boolean isIdle() {
    return queued.isEmpty() && started.isEmpty();
  }

  private Mono<Object> submit(LongFunction<OfferResult> start) {
    return Handover.of(
        outcome -> {
          RdmaException refusal =
              session.peer.target.submit(() -> begin(new Operation(start, outcome)));
          if (refusal != null) {
            outcome.fail(Errors.local(null, false, refusal));
          }
        },
        unwanted -> {
          if (unwanted instanceof OpenGrant grant) {
            grant.startRevoking();
          }
        });
  }

  private void begin(Operation operation) {
    Limits limits = session.endpoint.limits;
    RdmaException refusal = session.end();
    if (refusal == null && queued.size() >= limits.openCallsPerPeer) {
      refusal =
          limits.reached(
              EndpointSettings.MAX_OPEN_CALLS_PER_PEER, "start fewer operations at once");
    }
    if (refusal != null) {
      operation.outcome.fail(Errors.local(null, false, refusal));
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
        started.put(token, operation);
      }
    } catch (RuntimeException e) {
      operation.outcome.fail(
          e instanceof RdmaException known ? Errors.local(null, false, known) : e);
    }
    session.control.onProgress();
    return true;
  }

  private void finish(long token, Consumer<Handover<Object>> signal) {
    Operation operation = started.remove(token);
    if (operation == null) {
      return;
    }
    session.control.onProgress();
    try {
      signal.accept(operation.outcome);
    } catch (Throwable e) {
      Errors.subscriberThrew(session.endpoint.errors, e);
    }
  }
}
