package io.rrdma.transport.link;

import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SharedReceiveQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The receive buffers that a loop's connections on one device share. A completion names its buffer
 * and its queue pair, and is passed on to that one's connection. Buffers are posted again in
 * chains. Credits promise more than there are: a send that finds none is retried by its adapter.
 */
public final class SharedReceives implements Agenda.Work {
  private static final int CHAIN = 16;
  private static final long UNPOSTED = 0;

  /** One slab's buffers, which have the slots from {@code first} on. */
  private static final class Shelf {
    final Slab slab;
    final int first;
    final int count;
    int posted;

    Shelf(Slab slab, int first, int count) {
      this.slab = slab;
      this.first = first;
      this.count = count;
    }
  }

  /**
   * Who provides the memory.
   *
   * @param onExpected is told that one peer may send so many at once
   * @param onEmptied gets a slab that was retired, once the device has none of its buffers
   */
  public record Owner(
      IntConsumer onExpected, Consumer<Slab> onEmptied, Consumer<RdmaException> onFault) {}

  private final SharedReceiveQueue queue;
  private final Agenda agenda;
  private final Requests requests;
  private final Owner owner;
  private final int bufferBytes;
  private final Int2ObjectHashMap<Drain> members = new Int2ObjectHashMap<>();
  private final List<Shelf> shelves = new ArrayList<>();
  private final Shelf[] shelfOf;

  /** For each slot, the count of posts when it was posted. */
  private final long[] postedAt;

  private final int[] returned;
  private int returnedCount;
  private long posts;
  private int inService;
  private int newest;
  private boolean reportsLastReceives;

  /** Makes one with no buffer yet, and room for {@code slots}. */
  public SharedReceives(
      SharedReceiveQueue queue,
      int slots,
      int bufferBytes,
      Agenda agenda,
      Requests requests,
      Owner owner) {
    this.queue = queue;
    this.bufferBytes = bufferBytes;
    this.agenda = agenda;
    this.requests = requests;
    this.owner = owner;
    shelfOf = new Shelf[slots];
    postedAt = new long[slots];
    returned = new int[slots];
  }

  public void join(int queuePair, Drain member) {
    members.put(queuePair, member);
  }

  public void leave(int queuePair) {
    members.remove(queuePair);
  }

  /** Takes the device's word that a queue pair takes no more receives. */
  public void onLastReceive(int queuePair) {
    reportsLastReceives = true;
    Drain member = members.get(queuePair);
    if (member != null) {
      member.onLastReceive();
    }
  }

  /** How many buffers are posted again when they have been read. */
  public int inService() {
    return inService;
  }

  public boolean hasMoreSlabs() {
    return shelves.size() > 1;
  }

  /** Posts more buffers. No retired slab may be left. */
  public void add(Slab slab) {
    shelves.add(new Shelf(slab, inService, slab.bytes.capacity() / bufferBytes));
    reinstate();
  }

  /** Puts the last retired slab back into service, if it is still there. */
  public boolean reinstate() {
    for (Shelf shelf : shelves) {
      if (shelf.first == inService) {
        for (int slot = inService; slot < inService + shelf.count; slot++) {
          shelfOf[slot] = shelf;
          if (postedAt[slot] == UNPOSTED) {
            returned[returnedCount++] = slot;
          }
        }
        inService += shelf.count;
        flush();
        return true;
      }
    }
    return false;
  }

  /** Lets traffic use up the newest slab's buffers, since a posted one cannot be taken back. */
  public void retire() {
    flush();
    inService = shelfOf[inService - 1].first;
  }

  /**
   * How many buffers the device took long ago and has not handed back. Soft-RoCE drops the one that
   * a peer was filling when it died.
   */
  public int countOverdue() {
    int slots = shelves.getLast().first + shelves.getLast().count;
    int count = 0;
    for (long post : postedAt) {
      count += post != UNPOSTED && posts - post > 2L * slots ? 1 : 0;
    }
    return count;
  }

  @Override
  public boolean onCompletion(
      long id, Completion.Status status, int immediate, int length, int queuePair) {
    Drain member = members.get(queuePair);
    if (WorkId.kind(id) != WorkId.RECEIVE) {
      if (member != null) {
        member.finish();
      }
      return false;
    }
    try {
      return member != null && member.agenda.pass(id, status, immediate, length, queuePair);
    } finally {
      takeBack(WorkId.slot(id));
    }
  }

  @Override
  public boolean flush() {
    try {
      while (returnedCount > 0) {
        for (int i = 0; i < requests.longestChain() && returnedCount > 0; i++) {
          describe(i, returned[--returnedCount]);
        }
        queue.post(requests.receive(0));
      }
    } catch (RdmaException e) {
      owner.onFault.accept(e);
    }
    return false;
  }

  int offsetOf(int slot) {
    newest = slot;
    return (slot - shelfOf[slot].first) * bufferBytes;
  }

  UnsafeBuffer newest() {
    return shelfOf[newest].slab.bytes;
  }

  void expect(int sends) {
    owner.onExpected.accept(sends);
  }

  /** Whether the device has been seen to say when a queue pair takes no more receives. */
  boolean reportsLastReceives() {
    return reportsLastReceives;
  }

  /** Posts a send to a queue pair in the error state, whose flush ends its {@link Drain}. */
  void postMark(QueuePair queuePair) {
    try {
      queuePair.post(requests.send(0).send(WorkId.of(agenda.owner, WorkId.URGENT, 0)));
    } catch (RdmaException refused) {
      // The drain's deadline stands in for the mark.
    }
  }

  private void takeBack(int slot) {
    Shelf shelf = shelfOf[slot];
    shelf.posted--;
    postedAt[slot] = UNPOSTED;
    if (slot < inService) {
      returned[returnedCount++] = slot;
      if (returnedCount >= Math.min(CHAIN, inService / 4)) {
        agenda.flushLater();
      }
      return;
    }
    while (shelves.getLast().first >= inService && shelves.getLast().posted == 0) {
      owner.onEmptied.accept(shelves.removeLast().slab);
    }
  }

  private void describe(int place, int slot) {
    Shelf shelf = shelfOf[slot];
    shelf.posted++;
    postedAt[slot] = ++posts;
    long address = shelf.slab.address + (long) (slot - shelf.first) * bufferBytes;
    requests
        .receive(place)
        .receive(WorkId.of(agenda.owner, WorkId.RECEIVE, slot))
        .segment(address, bufferBytes, shelf.slab.key());
  }
}
