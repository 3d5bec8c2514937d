package io.rrdma.transport.device;

import io.rrdma.cm.CmId;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.BufferLink;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.Requests;
import io.rrdma.transport.link.RingLink;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.memory.LocalMemory;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.SpareMemory;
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
  private final SpareMemory spares;
  private final Requests requests;
  private final CmId id;
  private final Consumer<RdmaException> onFault;
  private final Agenda agenda;
  private final Control control;
  private final LocalMemory memory;
  private @Nullable ProtectionDomain domain;
  private @Nullable QueuePair queuePair;
  private @Nullable Slab slab;
  private @Nullable WindowMemory grown;
  private int mostWide;
  private boolean sharesRing;
  private int number;
  private boolean destroying;
  private boolean destroyed;

  Endowment(LoopDevices all, DeviceContext context, CmId id, Consumer<RdmaException> onFault) {
    this.context = context;
    this.id = id;
    this.onFault = onFault;
    settings = all.settings;
    spares = all.spares;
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
    context.activate();
    QueuePair pair = Objects.requireNonNull(queuePair);
    Slab own = Objects.requireNonNull(slab);
    number = pair.number();
    ProtectionDomain reached = Objects.requireNonNull(domain);
    grown = context.newWindowMemory(control, reached, id.remoteAddress());
    var gear =
        new BufferLink.Gear(
            pair,
            own,
            memory.pool(),
            requests,
            control.ledger(),
            agenda,
            settings.window,
            grown,
            mostWide);
    Link link =
        sharesRing
            ? new RingLink(gear, (SharedRing.Source) pair)
            : new BufferLink(gear, settings.window);
    link.release();
    return new Kit(
        link,
        new Operations.Gear(id.device(), pair, reached, control, memory, own, requests, agenda),
        sharesRing ? Hello.POOLS : Hello.GROWING_WINDOW);
  }

  /** Starts to take the connection's buffers from the device. */
  public void destroy() {
    destroying = true;
    WindowMemory wide = grown;
    control.submit(
        () -> {
          destroyed = Teardown.close(queuePair) && Teardown.close(slab);
          if (destroyed && wide != null) {
            wide.close();
          }
        },
        _ -> {});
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
            if (destroyed && slab != null) {
              slab.recycle();
            }
            agenda.close();
            context.remove(this, memory, domain);
          }
        });
  }

  void onFault(int port, int faultyPair, RdmaException cause) {
    if (!destroying
        && (port == 0 || port == id.port())
        && (faultyPair == 0 || faultyPair == number)) {
      onFault.accept(cause);
    }
  }

  private void create() {
    int window = settings.window;
    CompletionQueue completions = context.open();
    mostWide = context.mostWide();
    int depth = Math.max(window, mostWide);
    var config = QueuePairConfig.of(completions, DeviceContext.sendDepth(depth), depth);
    ProtectionDomain own = context.openDomain(memory);
    domain = own;
    // No device says how much it can send inline, except by refusing.
    int inline = id.device().supports(Capability.FASTER_INLINE) ? WANTED_INLINE_BYTES : 0;
    for (; queuePair == null; inline = inline > 32 ? inline / 2 : 0) {
      try {
        queuePair = id.createQueuePair(own, config.withMaxInlineBytes(inline));
      } catch (RdmaException e) {
        if (inline == 0 || !DeviceContext.isRefusal(e)) {
          throw e;
        }
      }
    }
    var terms =
        new SharedRing.Terms(
            WorkId.of(agenda.owner, WorkId.RECEIVE, 0), window, settings.bufferBytes);
    sharesRing = queuePair instanceof SharedRing.Source source && source.shareRing(terms);
    int linkBytes = BufferLink.slabBytes(sharesRing ? 0 : window, settings.bufferBytes);
    slab =
        new Slab(
            control.ledger(),
            own,
            spares,
            BitUtil.align(linkBytes, Long.BYTES) + Operations.RESULT_BYTES);
  }
}
