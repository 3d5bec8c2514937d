package io.rrdma.reactor.call;

import io.rrdma.reactor.outbox.Budget;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one connection that wait for a place among the peer's open calls, oldest first. Each
 * waits until its deadline. One that has none waits for as long as the line moves, since the places
 * may all be held by streams that never end. For the loop's thread.
 */
final class WaitingCalls extends ReadyTask {
  /** The calls that stop waiting are looked for at most this many times in a {@code queueWait}. */
  private static final int LOOKS_PER_WAIT = 16;

  private record Ticket(long sinceNs, long bytes) {}

  private final CallTable table;
  private final Budget budget;
  private final long waitNs;
  private final LinkedHashMap<OutgoingCall<?, ?>, Ticket> line = new LinkedHashMap<>();
  private final LoopTimer timer;

  /** When a waiting call last got a place. */
  private long movedNs = System.nanoTime();

  WaitingCalls(CallTable table, Budget budget, Limits limits) {
    this.table = table;
    this.budget = budget;
    waitNs = limits.queueWaitNs();
    timer = table.loop().timer(this::expire);
  }

  boolean isEmpty() {
    return line.isEmpty();
  }

  /** Other threads get a recent value. */
  int size() {
    return line.size();
  }

  /** Lets the call wait, or returns why not. */
  @Nullable RdmaException add(OutgoingCall<?, ?> call) {
    if (waitNs == 0) {
      return busy(Reason.LIMIT_REACHED, "queueWait is 0");
    }
    long bytes;
    try {
      bytes = Budget.waitingCost(call.pack());
    } catch (RdmaException e) {
      return e;
    }
    RdmaException refusal = budget.refuseWaiting(bytes);
    if (refusal == null) {
      line.put(call, new Ticket(System.nanoTime(), bytes));
      budget.addWaiting(bytes);
      if (!call.hasDeadline && !timer.isSet()) {
        timer.set(waitNs);
      }
    }
    return refusal;
  }

  /** Returns whether the call was waiting. */
  boolean remove(OutgoingCall<?, ?> call) {
    Ticket ticket = line.remove(call);
    if (ticket == null) {
      return false;
    }
    budget.addWaiting(-ticket.bytes);
    if (line.isEmpty()) {
      timer.cancel();
    }
    return true;
  }

  List<OutgoingCall<?, ?>> removeAll() {
    List<OutgoingCall<?, ?>> all = new ArrayList<>(line.keySet());
    all.forEach(this::remove);
    return all;
  }

  void moveOldest() {
    if (!line.isEmpty()) {
      OutgoingCall<?, ?> call = line.firstEntry().getKey();
      remove(call);
      call.moveIfUnsent();
    }
  }

  /** Why a call has got no place. */
  RdmaException busy(Reason reason, String what) {
    return new RdmaException(
        reason,
        "The peer's limit maxOpenCallsPerPeer (%d) is reached, and %s: make fewer calls at once, or"
                .formatted(table.peersLimit(), what)
            + " raise it");
  }

  /** A place may be free. This is a task, since a call that gets one may free it again at once. */
  @Override
  protected void onReady() {
    for (int left = line.size(); left > 0 && !line.isEmpty() && table.hasPlace(); left--) {
      OutgoingCall<?, ?> call = line.firstEntry().getKey();
      remove(call);
      movedNs = System.nanoTime();
      table.seat(call);
      call.resume();
    }
    if (!line.isEmpty() && table.hasPlace()) {
      table.loop().schedule(this);
    }
  }

  @Override
  protected void onThrown(Throwable error) {
    table.outbox().pacer().onThrown(error);
  }

  private void expire() {
    long nowNs = System.nanoTime();
    List<OutgoingCall<?, ?>> expired = new ArrayList<>();
    for (Map.Entry<OutgoingCall<?, ?>, Ticket> entry : line.entrySet()) {
      if (entry.getKey().hasDeadline) {
        continue;
      }
      long leftNs = waitNs - Math.min(nowNs - movedNs, nowNs - entry.getValue().sinceNs);
      if (leftNs > 0) {
        timer.set(Math.max(leftNs, waitNs / LOOKS_PER_WAIT));
        break;
      }
      expired.add(entry.getKey());
    }
    RdmaException cause = busy(Reason.LIMIT_REACHED, "no call has ended within queueWait");
    expired.forEach(call -> call.onFailure(cause));
  }
}
