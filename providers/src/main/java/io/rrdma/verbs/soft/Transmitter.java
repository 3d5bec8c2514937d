package io.rrdma.verbs.soft;

import io.rrdma.verbs.Completion.Status;
import org.jspecify.annotations.Nullable;

/** Feeds a queue pair's requests and responses to its link, in turns and never interleaved. */
final class Transmitter {
  /** Null unless the queue pair is connected. */
  @Nullable SoftLink link;

  private final DeviceCore core;
  private final DomainScope scope;
  private final SoftSendQueue requests;
  private final Responses responses;
  private final SoftFault.Handler faults;
  private final SoftMessage message;
  private int sentBytes;
  private boolean blocked;
  private boolean responsesTurn;
  private boolean deferred;

  Transmitter(
      DeviceCore core,
      DomainScope scope,
      SoftSendQueue requests,
      Responses responses,
      SoftFault.Handler faults) {
    this.core = core;
    this.scope = scope;
    this.requests = requests;
    this.responses = responses;
    this.faults = faults;
    message = core.outgoing;
  }

  void connect(SoftLink to) {
    link = to;
    sentBytes = 0;
    blocked = false;
  }

  void disconnect(@Nullable SoftFault fault) {
    SoftLink last = link;
    if (last != null) {
      link = null;
      last.stop(fault);
    }
  }

  boolean isConnected() {
    return link != null;
  }

  /** Ends a post. A single request counts as direct if the link takes it at once. */
  void ring(boolean single) {
    boolean queued = requests.hasUnsent();
    if (core.liberties == null) {
      transmit();
      flush();
    } else if (!deferred) {
      deferred = true;
      core.liberties.defer(this::sendDeferred);
    }
    if (single && queued && !requests.hasUnsent()) {
      core.directPosts++;
    } else {
      core.doorbells++;
    }
  }

  /** Sends what has become ready. */
  void pump() {
    if (transmit()) {
      flush();
    }
  }

  /** Goes on after the link had no room. */
  void resume() {
    blocked = false;
    pump();
  }

  private void sendDeferred() {
    deferred = false;
    pump();
  }

  private void flush() {
    if (link != null) {
      link.flush();
    }
  }

  /** This and the two methods below return whether the link was offered anything. */
  private boolean transmit() {
    boolean any = false;
    for (int idleTurns = 0; idleTurns < 2 && !blocked && link != null; ) {
      boolean offered = responsesTurn ? offerResponse(link) : offerRequest(link);
      any |= offered;
      idleTurns = offered ? 0 : idleTurns + 1;
      if (!blocked) {
        responsesTurn = !responsesTurn;
      }
    }
    return any;
  }

  private boolean offerResponse(SoftLink to) {
    if (responses.isEmpty()) {
      return false;
    }
    responses.load(message);
    if (!message.segments.allowed(scope, SoftRegion.REMOTE_READ)) {
      faults.abort(SoftFault.BAD_KEY, true);
    } else if (send(to)) {
      responses.onSent();
    }
    return true;
  }

  private boolean offerRequest(SoftLink to) {
    if (!requests.load(message)) {
      return false;
    }
    boolean needsResponse = message.operation >= SoftMessage.READ;
    if (!message.segments.allowed(scope, needsResponse ? SoftRegion.LOCAL_WRITE : 0)) {
      if (!requests.hasOutstanding() || sentBytes > 0) {
        requests.failLoaded(Status.LOCAL_PROTECTION_ERROR);
        faults.abort(SoftFault.LOCAL_BUFFER, false);
      }
      return false;
    }
    boolean direct = message.operation == SoftMessage.READ && to.canReadDirectly(message);
    if (direct && requests.awaitsResponse()) {
      return false;
    } else if (direct && to.readDirectly(message)) {
      requests.onSent(false);
    } else if (send(to)) {
      if (message.borrowed) {
        requests.onBorrowed();
      } else {
        requests.onSent(needsResponse);
      }
    }
    return true;
  }

  /** Whether the link took the rest of the message, and the queue pair has outlived that. */
  private boolean send(SoftLink to) {
    message.offset = sentBytes;
    message.borrowed = false;
    blocked = !to.send(message);
    sentBytes = blocked ? message.offset : 0;
    return !blocked && link != null;
  }
}
