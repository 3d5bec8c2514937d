package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.iwarp.wire.Terminate;
import io.rrdma.verbs.soft.Carrier;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftLimits;
import io.rrdma.verbs.soft.SoftLink;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;

/** A connection after its MPA handshake: when it is polled, and how it ends. Needs the lock. */
final class Stream extends Carrier implements Segmenter.Owner {
  /** Is told, on any thread and under the lock. */
  interface Owner {
    /** The application may send. This may be said twice. */
    void onOpened();

    void onEnded(@Nullable RdmaException cause);
  }

  private final Host host;
  private final DeviceScheduler scheduler;
  private final Tcp tcp;
  private final QueuePairContext queuePair;
  private final Owner owner;
  private final Input input;
  private final Output output;
  private final Segmenter sender;
  private final ReadyExchange opening;
  private final Placer placer;
  private boolean reading;
  private boolean hasRoom;
  private boolean ended;

  Stream(Host host, Tcp tcp, QueuePairContext queuePair, Owner owner) {
    this.host = host;
    scheduler = host.scheduler;
    this.tcp = tcp;
    this.queuePair = queuePair;
    this.owner = owner;
    input = new Input(host.inbound, host.inboundViews, tcp.channel);
    output = new Output(host.outbound, tcp.channel);
    sender = new Segmenter(this, output);
    opening = new ReadyExchange(tcp.local().getAddress(), output, sender, owner::onOpened);
    placer = new Placer(opening, sender, queuePair.inlet, this::onTerminate);
    tcp.watch(SelectionKey.OP_READ, this::onSelected);
  }

  SoftLink link() {
    return sender;
  }

  void initiate(MpaFrame reply, int responderResources) {
    try {
      if (responderResources > SoftLimits.MAX_READS) {
        throw new IwarpViolation(Terminate.TOO_FEW_READ_RESOURCES);
      }
      opening.initiate(reply);
      flush();
    } catch (IwarpViolation e) {
      onViolation(e.terminate());
    }
  }

  void respond(MpaFrame reply) {
    opening.respond(reply);
  }

  /** Writes what was gathered. The answers to one read's requests wait for the last of them. */
  @Override
  public void flush() {
    if (!reading && !ended) {
      output.flush();
      activate(); // An answer is likely.
      returnSources();
    }
  }

  @Override
  public void onQueuePairEnded(@Nullable SoftFault fault) {
    if (fault == null) {
      end(null, null);
    } else {
      end(Faults.toTerminate(fault, placer.isPlacingWrite()), fault.toException(false));
    }
  }

  private void onTerminate(Terminate cause) {
    SoftFault fault = Faults.of(cause);
    RdmaException meaning = fault.toException(true);
    boolean vague = fault == SoftFault.BAD_REQUEST || fault == SoftFault.LOCAL_BUFFER;
    end(
        null,
        vague
            ? new RdmaException(
                meaning.reason(),
                tcp + " ended the connection with " + cause.describe() + ": see its log")
            : meaning);
    queuePair.fail(fault);
  }

  @Override
  protected int poll() {
    int work = 0;
    if (hasRoom) {
      hasRoom = false;
      output.writeBacklog();
      watch(0);
      returnSources();
      work++;
    }
    if (sender.canResume()) {
      sender.onResumed();
      queuePair.resume();
      work++;
    }
    return ended ? 1 : work + read();
  }

  @Override
  protected void onThrown(RdmaException cause) {
    end(Terminate.LOCAL_CATASTROPHE, cause);
    queuePair.fail(null);
  }

  @Override
  protected boolean leaveToSelector() {
    if (hasRoom || sender.canResume()) {
      return false;
    }
    input.partial.trim();
    output.backlog.trim();
    watch(SelectionKey.OP_READ);
    return true;
  }

  private int read() {
    reading = true;
    try {
      int count = input.read(placer);
      reading = false;
      if (count > 0) {
        flush();
      } else if (count < 0) {
        onClosedByPeer(input.isBetweenFpdus() ? null : "it was closed in mid-message");
      }
      return count == 0 ? 0 : 1;
    } catch (IwarpViolation e) {
      onViolation(e.terminate());
    } catch (IOException e) {
      onClosedByPeer(e.getMessage() == null ? e.toString() : e.getMessage());
    } catch (RuntimeException e) {
      // Such as memory that was freed while it was registered. The bytes that were read are lost.
      onThrown(
          new RdmaException(
              Reason.DEVICE_FAILED,
              "Cannot place what " + tcp + " sent (" + e + "): connect again",
              e));
    }
    return 1;
  }

  private void returnSources() {
    while (!ended && output.gaps.takeWritten()) {
      queuePair.onSourceReturned();
    }
  }

  private void onSelected() {
    try (var _ = scheduler.lock()) {
      if (!ended) {
        hasRoom |= tcp.hasRoom();
        activate();
      }
    }
  }

  private void activate() {
    watch(0);
    scheduler.activate(this);
  }

  /** A stream that is polled needs no news of input, which would cost its peer a wake-up. */
  private void watch(int input) {
    if (output.backlog.isEmpty()) {
      tcp.watch(input);
    } else {
      tcp.watch(input | SelectionKey.OP_WRITE);
      host.driver.wakeup();
    }
  }

  private void onViolation(Terminate cause) {
    end(
        cause,
        new RdmaException(
            cause.deniesAccess() ? Reason.ACCESS_DENIED : Reason.PROTOCOL_VIOLATION,
            "%s broke the iWARP protocol with %s: check its software, and the network between"
                .formatted(tcp, cause.describe())));
    queuePair.fail(null);
  }

  private void onClosedByPeer(@Nullable String problem) {
    tcp.close();
    end(
        null,
        problem == null
            ? null
            : new RdmaException(
                Reason.CONNECTION_LOST,
                "The connection with " + tcp + " was lost (" + problem + "): connect again"));
    queuePair.fail(null);
  }

  private void end(@Nullable Terminate farewell, @Nullable RdmaException cause) {
    if (ended) {
      return;
    }
    ended = true;
    scheduler.deactivate(this);
    byte[] offender = input.stop();
    output.fillGaps();
    if (farewell != null) {
      output.writer().terminate(sender.sent, farewell, offender);
      output.flush();
    }
    Lingerer.start(host, tcp, output);
    owner.onEnded(cause);
  }
}
