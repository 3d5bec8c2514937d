package io.rrdma.cli.verbs;

import static java.util.Objects.requireNonNull;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rping connection, with calls that wait. One thread uses it, and the manager's adds events.
 */
final class RpingLink implements AutoCloseable {
  /** What every send of rping holds: a buffer of the sender's, or nothing of meaning. */
  record Note(long address, int key, int size) {
    static final int BYTES = 16;
  }

  /** The peer has disconnected, which to a server is the normal end. */
  static final class Ended extends Exception {
    private static final long serialVersionUID = 1;
  }

  private static final long RECEIVE = 0;
  private static final long OWN = 1;

  private final Consumer<CmEvent> trace;
  private final BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
  private final Semaphore wakeups = new Semaphore(0);
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private final Deque<Note> notes = new ArrayDeque<>();
  private @Nullable Queues queues;
  private boolean outstanding;
  private boolean flushed;

  private record Queues(
      CompletionQueue completions, QueuePair pair, MemoryRegion notes, MemoryRegion data) {}

  RpingLink(Consumer<CmEvent> trace) {
    this.trace = trace;
  }

  void onEvent(CmEvent event) {
    trace.accept(event);
    events.add(event);
    wakeups.release();
  }

  /** Waits for the device, and makes the queue pair and {@code bytes} that the peer may reach. */
  CmId open(int bytes) throws InterruptedException {
    CmId id = nextEvent().id();
    closers.push(id::close);
    ProtectionDomain domain = id.device().allocateProtectionDomain();
    closers.push(domain::close);
    MemoryRegion own =
        domain.register(
            Arena.ofAuto().allocate(2L * Note.BYTES), EnumSet.of(MemoryAccess.LOCAL_WRITE));
    closers.push(own::close);
    MemoryRegion data =
        domain.register(
            Arena.ofAuto().allocate(bytes),
            EnumSet.of(
                MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE));
    closers.push(data::close);
    CompletionQueue completions = id.device().createCompletionQueue(8, wakeups::release);
    closers.push(completions::close);
    QueuePair pair = id.createQueuePair(domain, QueuePairConfig.of(completions, 2, 2));
    closers.push(pair::close);
    closers.push(id::disconnect);
    queues = new Queues(completions, pair, own, data);
    postReceive();
    return id;
  }

  void awaitEstablished() throws InterruptedException {
    nextEvent();
  }

  MemoryRegion data() {
    return queues().data;
  }

  void send(Note note) throws InterruptedException, Ended {
    MemoryRegion region = queues().notes;
    bytes(region).putLong(16, note.address).putInt(24, note.key).putInt(28, note.size);
    perform(new SendRequest().send(OWN).segment(region, Note.BYTES, Note.BYTES));
  }

  Note receive() throws InterruptedException, Ended {
    await(() -> !notes.isEmpty());
    return notes.remove();
  }

  void read(Note from) throws InterruptedException, Ended {
    perform(new SendRequest().read(OWN, from.address, from.key).segment(data(), 0, from.size));
  }

  void write(Note to, int length) throws InterruptedException, Ended {
    perform(new SendRequest().write(OWN, to.address, to.key).segment(data(), 0, length));
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  private void perform(SendRequest request) throws InterruptedException, Ended {
    outstanding = true;
    post(() -> queues().pair.post(request));
    await(() -> !outstanding);
  }

  private void postReceive() {
    ReceiveRequest request = new ReceiveRequest().receive(RECEIVE);
    post(() -> queues().pair.post(request.segment(queues().notes, 0, Note.BYTES)));
  }

  /** Some devices refuse what others flush once the peer has gone. */
  private void post(Runnable post) {
    try {
      post.run();
    } catch (RdmaException e) {
      if (queues().pair.state() != QueuePair.State.ERROR) {
        throw e;
      }
      flushed = true;
    }
  }

  private void await(BooleanSupplier done) throws InterruptedException, Ended {
    CompletionQueue completions = queues().completions;
    while (!done.getAsBoolean()) {
      // Read first: what arrived before the disconnect is then seen by the poll.
      boolean ended = flushed || events.peek() instanceof CmEvent.Disconnected;
      completions.arm(false);
      if (completions.poll(this::onCompletion, 8) == 0) {
        if (ended) {
          throw new Ended();
        }
        wakeups.acquire();
      }
    }
  }

  private void onCompletion(Completion completion) {
    if (completion.status() == Completion.Status.FLUSHED) {
      flushed = true;
    } else if (completion.status() != Completion.Status.SUCCESS) {
      throw new CommandFailure(
          "A request failed with " + completion.status() + ": check that the peer is rping");
    } else if (completion.id() == OWN) {
      outstanding = false;
    } else if (completion.length() != Note.BYTES) {
      throw new CommandFailure("The peer sent " + completion.length() + " bytes: it is not rping");
    } else {
      ByteBuffer bytes = bytes(queues().notes);
      notes.add(new Note(bytes.getLong(0), bytes.getInt(8), bytes.getInt(12)));
      postReceive();
    }
  }

  private CmEvent nextEvent() throws InterruptedException {
    return switch (events.take()) {
      case CmEvent.Failed failed -> throw failed.cause();
      case CmEvent.Rejected rejected ->
          throw new CommandFailure(
              rejected.id().remoteAddress() + " rejected the connection: check that it is rping");
      case CmEvent.Disconnected _ -> throw new CommandFailure("The peer left during set-up");
      case CmEvent other -> other;
    };
  }

  private Queues queues() {
    return requireNonNull(queues);
  }

  private static ByteBuffer bytes(MemoryRegion region) {
    return region.memory().asByteBuffer();
  }
}
