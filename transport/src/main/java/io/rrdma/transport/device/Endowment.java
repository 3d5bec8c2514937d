package io.rrdma.transport.device;

import io.rrdma.cm.CmId;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.Backing;
import io.rrdma.transport.link.BufferLink;
import io.rrdma.transport.link.Drain;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.LinkShape;
import io.rrdma.transport.link.OwnReceives;
import io.rrdma.transport.link.PromisedReceives;
import io.rrdma.transport.link.Receives;
import io.rrdma.transport.link.Requests;
import io.rrdma.transport.link.RingLink;
import io.rrdma.transport.link.SharedReceives;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.memory.LocalMemory;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.SharedRing;
import java.util.Objects;
import java.util.function.Consumer;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * What one connection has on a device: its queue pair, its buffers, and a protection domain that no
 * other peer reaches. That is nested in the loop's domain if the device can, and then the send pool
 * and the regions' registrations are the loop's. Otherwise they are the connection's too.
 */
public final class Endowment {
  private static final int WANTED_INLINE_BYTES = 256;

  /** What a connection's parts are built on. */
  public record Kit(Link link, Operations.Gear gear, int features) {}

  private final DeviceContext context;
  private final TransportSettings settings;
  private final PollingLoop loop;
  private final Requests requests;
  private final CmId id;
  private final Consumer<RdmaException> onFault;
  private final Agenda agenda;
  private final Control control;
  private final LocalMemory memory;
  private @Nullable ProtectionDomain domain;
  private @Nullable QueuePair queuePair;
  private CompletionQueues.@Nullable Queue place;
  private @Nullable OwnMemory own;
  private @Nullable SharedReceives shared;
  private @Nullable Drain drain;
  private @Nullable WindowMemory grown;
  private boolean sharesRing;
  private int number;
  private boolean destroying;
  private boolean destroyed;

  Endowment(LoopDevices all, DeviceContext context, CmId id, Consumer<RdmaException> onFault) {
    this.context = context;
    this.id = id;
    this.onFault = onFault;
    settings = all.settings;
    loop = all.loop;
    requests = all.requests;
    agenda = all.loop.newAgenda();
    control = context.newControl();
    memory = context.add(this);
  }

  /** Makes the objects, and in a later turn gives {@code then} the failure or null. */
  public void create(Consumer<@Nullable RdmaException> then) {
    control.submit(this::create, then);
  }

  /** Starts to use what was created, and is ready to receive. */
  public Kit activate() {
    shared = context.activate(Objects.requireNonNull(place));
    QueuePair pair = Objects.requireNonNull(queuePair);
    Backing backing = Objects.requireNonNull(own);
    number = pair.number();
    ProtectionDomain reached = Objects.requireNonNull(domain);
    grown = context.newWindowMemory(control, reached, id.remoteAddress());
    LinkShape shape = sharesRing ? LinkShape.signallingEach(settings.window) : context.shape();
    var gear =
        new BufferLink.Gear(
            pair, backing, memory.pool(), requests, control.ledger(), agenda, shape, grown);
    Link link =
        sharesRing
            ? new RingLink(gear, (SharedRing.Source) pair)
            : new BufferLink(gear, newReceives(gear));
    link.release();
    return new Kit(
        link,
        new Operations.Gear(id.device(), pair, reached, control, memory, backing, requests, agenda),
        sharesRing
            ? Hello.POOLS
            : Hello.GROWING_WINDOW | (shared == null ? 0 : Hello.SHARED_RECEIVES));
  }

  /**
   * Starts to take the connection's buffers from the device.
   *
   * @param connected whether the peer may have sent
   * @param then is run once the control call that does so is submitted, which may be at once
   */
  public void destroy(boolean connected, Runnable then) {
    destroying = true;
    Runnable rest =
        () -> {
          leaveShared();
          control.submit(this::close, _ -> {});
          then.run();
        };
    if (connected && drain != null) {
      drain.andThen(rest);
    } else {
      rest.run();
    }
  }

  /**
   * Frees the rest, after every control call so far.
   *
   * @param then is told before that whether the device is known to have let go of the buffers
   */
  public void recycle(Consumer<Boolean> then) {
    control.submit(
        () -> {},
        _ -> {
          try {
            then.accept(destroyed);
          } finally {
            if (destroyed && own != null) {
              own.slab().recycle();
            }
            if (grown != null) {
              grown.withdrawPromises();
            }
            if (place != null) {
              place.leave();
            }
            agenda.close();
            context.remove(this, memory, domain);
          }
        });
  }

  void skipDrain() {
    if (drain != null) {
      drain.finish();
    }
  }

  void onFault(int port, int faultyPair, RdmaException cause) {
    if (!destroying
        && (port == 0 || port == id.port())
        && (faultyPair == 0 || faultyPair == number)) {
      onFault.accept(cause);
    }
  }

  private Receives newReceives(BufferLink.Gear gear) {
    if (shared == null) {
      return new OwnReceives(gear, settings.window);
    }
    drain = new Drain(shared, gear.queuePair(), agenda, control::submit, loop::timer);
    shared.join(number, drain);
    return new PromisedReceives(gear, shared, drain);
  }

  /** Once only, since the queue pair's number may be another's after that. */
  private void leaveShared() {
    if (shared != null) {
      shared.leave(number);
      shared = null;
    }
  }

  private void create() {
    int window = settings.window;
    ReceiveStock stock = context.openStock();
    place = context.takePlace();
    LinkShape shape = context.shape();
    var config =
        QueuePairConfig.of(
            place.completions, DeviceContext.sendDepth(shape), Math.max(window, shape.mostWide()));
    ProtectionDomain reached = context.openDomain(memory);
    domain = reached;
    QueuePair pair =
        createQueuePair(reached, stock == null ? config : config.withSharedReceives(stock.queue));
    queuePair = pair;
    var terms =
        new SharedRing.Terms(
            WorkId.of(agenda.owner, WorkId.RECEIVE, 0), window, settings.bufferBytes);
    sharesRing = pair instanceof SharedRing.Source source && source.shareRing(terms);
    int receives = sharesRing || stock != null ? 0 : window;
    int linkBytes = BufferLink.slabBytes(receives, settings.bufferBytes);
    own =
        new OwnMemory(
            new OwnMemory.Gear(
                context.slabs,
                reached,
                control,
                agenda,
                loop,
                () -> context.shrink(memory),
                cause -> onFault(0, 0, cause)),
            BitUtil.align(linkBytes, Long.BYTES) + Operations.RESULT_BYTES,
            stock != null && pair.config().maxInlineBytes() >= Frames.MIN_SEND_BYTES);
  }

  /** No device says how much it can send inline, except by refusing. */
  private QueuePair createQueuePair(ProtectionDomain in, QueuePairConfig config) {
    int wanted = id.device().supports(Capability.FASTER_INLINE) ? WANTED_INLINE_BYTES : 0;
    for (int inline = wanted; ; inline = inline > 128 ? inline / 2 : Math.max(0, inline - 32)) {
      try {
        return id.createQueuePair(in, config.withMaxInlineBytes(inline));
      } catch (RdmaException e) {
        if (inline == 0 || !Refusals.isOne(e)) {
          throw e;
        }
      }
    }
  }

  private void close() {
    destroyed = Teardown.close(queuePair) && Teardown.close(own == null ? null : own.slab());
    if (destroyed && grown != null) {
      grown.close();
    }
  }
}
