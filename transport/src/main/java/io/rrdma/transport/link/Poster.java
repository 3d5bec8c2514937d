package io.rrdma.transport.link;

import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.engine.PromptSends;
import org.jspecify.annotations.Nullable;

/**
 * Posts a link's sends in chains, each of which costs an adapter one doorbell. The id of a send
 * that asks for a completion says how many sends that completion stands for.
 */
final class Poster {
  /** A send of at most this length is copied as it is posted, and needs no registered memory. */
  final int inlineBytes;

  /**
   * Wide sends leave once so many wait. An adapter works while the next are filled. Over TCP the
   * loop itself does that work, and a chain is one system call.
   */
  final int wideChain;

  private final QueuePair queuePair;
  private final Requests requests;
  private final Ledger ledger;
  private final Agenda agenda;
  private @Nullable RdmaException refusal;
  private boolean refused;
  private int chained;
  private int unsignalled;
  private int awaited;

  Poster(BufferLink.Gear gear) {
    queuePair = gear.queuePair();
    requests = gear.requests();
    ledger = gear.ledger();
    agenda = gear.agenda();
    inlineBytes = queuePair.config().maxInlineBytes();
    wideChain = queuePair instanceof PromptSends ? 16 : 8;
  }

  boolean isChainFull() {
    return chained == requests.longestChain();
  }

  /** Adds a send to the chain. Returns whether it is signalled, as the last of so many is. */
  boolean add(long address, int length, int key, int signalEvery) {
    if (++unsignalled >= signalEvery) {
      signal(WorkId.SEND, address, length, key);
      return true;
    }
    describe(WorkId.SEND, 0, address, length, key).unsignalled();
    return false;
  }

  /** An urgent send is always signalled, so a quiet link gets its buffers back at a heartbeat. */
  void postUrgent(long address, int length, int key) {
    signal(WorkId.URGENT, address, length, key);
    postChain();
  }

  /** Nothing is posted after a refusal, since the peer would read it behind a gap. */
  void postChain() {
    int count = chained;
    chained = 0;
    try {
      if (count > 0 && !refused) {
        ledger.posts++;
        ledger.sends += count;
        queuePair.post(requests.send(0));
      }
    } catch (RdmaException e) {
      refused = true;
      refusal = e;
      agenda.onRoomMade();
    }
  }

  /** Whether the device is known to need no buffer of any send so far. */
  boolean hasFinished() {
    return queuePair instanceof PromptSends prompt && prompt.hasFinishedSends();
  }

  /** Throws once if the device has refused a send. */
  void check() {
    if (refusal != null) {
      RdmaException cause = refusal;
      refusal = null;
      throw cause;
    }
  }

  /** Returns how many sends the completion stands for. One that fails may be unsignalled. */
  int onCompleted(long id) {
    int sends = WorkId.slot(id);
    awaited -= sends > 0 || WorkId.kind(id) == WorkId.URGENT ? 1 : 0;
    ledger.sendCompletions++;
    return sends;
  }

  /** How many sends only a later one can complete. */
  int unsignalled() {
    return unsignalled;
  }

  boolean awaitsNothing() {
    return awaited == 0;
  }

  private void signal(int kind, long address, int length, int key) {
    describe(kind, unsignalled, address, length, key);
    unsignalled = 0;
    awaited++;
  }

  private SendRequest describe(int kind, int sends, long address, int length, int key) {
    SendRequest request =
        requests
            .send(chained++)
            .send(WorkId.of(agenda.owner, kind, sends))
            .segment(address, length, key);
    return length <= inlineBytes ? request.inline() : request;
  }
}
