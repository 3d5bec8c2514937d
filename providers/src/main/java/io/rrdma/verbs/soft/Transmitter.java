package io.rrdma.verbs.soft;

import io.rrdma.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** Feeds a queue pair's requests and responses to its link, in turns and never interleaved. */
final class Transmitter {
  /** What came of offering one message. */
  enum Step {
    SENT,
    BLOCKED,
    NOTHING
  }

  private final SoftQueuePair owner;
  private final SendQueue requests;
  private final Responses responses;
  private boolean blocked;
  private boolean responsesTurn;
  private boolean deferred;

  Transmitter(SoftQueuePair owner, SendQueue requests, Responses responses) {
    this.owner = owner;
    this.requests = requests;
    this.responses = responses;
  }

  /** Posts a chain, with one flush of the link. */
  void post(SendRequest first) {
    try {
      int position = 0;
      for (@Nullable SendRequest request = first; request != null; request = request.next()) {
        requests.enqueue(request, position++);
      }
    } finally {
      ring(first.next() == null);
    }
  }

  /** Ends a post. A single request counts as direct if the link takes it at once. */
  void ring(boolean single) {
    AdapterLiberties liberties = owner.device.liberties;
    boolean queued = requests.hasUnsent();
    if (liberties == null) {
      transmit();
      flush();
    } else if (!deferred) {
      deferred = true;
      liberties.defer(this::sendDeferred);
    }
    if (single && queued && !requests.hasUnsent()) {
      owner.device.directPosts++;
    } else {
      owner.device.doorbells++;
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

  void reset() {
    blocked = false;
  }

  private void sendDeferred() {
    deferred = false;
    pump();
  }

  private void flush() {
    Link link = owner.link;
    if (link != null) {
      link.flush();
    }
  }

  /** Returns whether the link was offered anything. */
  private boolean transmit() {
    boolean offered = false;
    for (int idleTurns = 0; idleTurns < 2 && !blocked; ) {
      Link link = owner.link;
      if (link == null) {
        break;
      }
      Step step;
      if (responsesTurn) {
        step = responses.isEmpty() ? Step.NOTHING : responses.sendNext(link);
      } else {
        step = requests.hasUnsent() ? requests.sendNext(link) : Step.NOTHING;
      }
      offered |= step != Step.NOTHING;
      idleTurns = step == Step.NOTHING ? idleTurns + 1 : 0;
      if (step == Step.BLOCKED) {
        blocked = true;
      } else {
        responsesTurn = !responsesTurn;
      }
    }
    return offered;
  }
}
