package io.rrdma.cli.pingpong;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidChoice;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.Transition;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** What every kind needs: a device and its port, one buffer, and one completion queue. */
final class Court implements AutoCloseable {
  static final int PAGE = 4096;

  /** Nothing tells of a peer that died, or of a datagram that was lost. */
  private static final int SILENCE_SECONDS = 60;

  final Options options;
  final int size;
  final Device device;
  final PortAttributes port;
  final ProtectionDomain domain;
  final CompletionQueue completions;

  /** A datagram's header, then the message. */
  final MemoryRegion buffer;

  private final Deque<Runnable> closers = new ArrayDeque<>();
  private final Semaphore notifications = new Semaphore(0);
  private final Optional<GidEntry> gid;

  Court(Options options, int size, int completionEntries) {
    this.options = options;
    this.size = size;
    device = options.device.open();
    closers.push(device::close);
    try {
      device.require(Capability.MANUAL_CONNECTION);
      port = device.port(options.port);
      if (port.state() != PortAttributes.State.ACTIVE) {
        throw new CommandFailure(
            "Port %d of %s is %s: bring its link up"
                .formatted(options.port, device.name(), port.state()));
      }
      gid = chooseGid(device, port, options.gidIndex);
      domain = device.allocateProtectionDomain();
      closers.push(domain::close);
      buffer =
          domain.register(
              Arena.ofAuto().allocate((long) RoutingHeader.BYTES + size, PAGE).fill((byte) 0x7b),
              Set.of(MemoryAccess.LOCAL_WRITE));
      closers.push(buffer::close);
      completions = device.createCompletionQueue(completionEntries, notifications::release);
      closers.push(completions::close);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  static int newPsn() {
    return ThreadLocalRandom.current().nextInt(1 << 24);
  }

  /** Has something closed before whatever was made earlier. */
  void atClose(Runnable closer) {
    closers.push(closer);
  }

  Card card(Integer... numbers) {
    return new Card(port.lid(), List.of(numbers), gid.map(GidEntry::gid).orElse(Card.NO_GID));
  }

  AddressVector towards(Card peer) {
    Gid target = peer.gid().low() == 0 ? null : peer.gid();
    if (target == null && port.linkLayer() != PortAttributes.LinkLayer.INFINIBAND) {
      throw new CommandFailure("The peer named no GID: give it -g");
    }
    int source = gid.map(GidEntry::index).orElse(0);
    return new AddressVector(options.port, peer.lid(), options.serviceLevel, target, source, 64);
  }

  Transition toInit() {
    return new Transition.ToInit(options.port, Set.of());
  }

  Transition toReceive(Card peer, int queuePair, int psn) {
    return new Transition.ToReadyToReceive(towards(peer), queuePair, options.mtu, psn, 1, 12);
  }

  static Transition toSend(int psn) {
    return new Transition.ToReadyToSend(psn, 14, 7, 7, 1);
  }

  /** Waits for one completion, and hands it over. */
  void await(Consumer<Completion> handler) throws InterruptedException {
    if (completions.poll(handler, 1) > 0) {
      return;
    }
    long start = System.nanoTime();
    for (int polls = 1; ; polls++) {
      if (options.events) {
        completions.arm(false);
      }
      if (completions.poll(handler, 1) > 0) {
        return;
      }
      if (options.events) {
        var _ = notifications.tryAcquire(1, TimeUnit.SECONDS);
      } else if (polls % 1024 != 0) {
        continue;
      }
      Thread.yield(); // The peer may share this core.
      if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(SILENCE_SECONDS)) {
        throw new CommandFailure(
            "Nothing came for %d s: check that the peer runs, with the same -s, -n and -m"
                .formatted(SILENCE_SECONDS));
      }
    }
  }

  static void requireSuccess(Completion completion) {
    if (completion.status() != Completion.Status.SUCCESS) {
      throw new CommandFailure(
          "A request failed with %s: check that both ends have the same -s, -n and -m"
              .formatted(completion.status()));
    }
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  private static Optional<GidEntry> chooseGid(Device device, PortAttributes port, int index) {
    if (index < 0 && port.linkLayer() == PortAttributes.LinkLayer.INFINIBAND) {
      return Optional.empty();
    }
    List<GidEntry> entries =
        device.gids(port.number()).stream().filter(e -> index < 0 || e.index() == index).toList();
    if (entries.isEmpty()) {
      throw new CommandFailure(
          "%s has no such GID: `rrdma devices` lists them".formatted(device.name()));
    }
    return new GidChoice(null, null, null).among(entries);
  }
}
