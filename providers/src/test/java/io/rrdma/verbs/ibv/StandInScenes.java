package io.rrdma.verbs.ibv;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ContextPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.QueuePairConfig.Feature;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.XrcDomain.Mode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.logging.LogManager;

/** Uses the stand-in library, in a JVM of its own. Both print, and the test reads the whole. */
final class StandInScenes {
  private static final List<Transition> TO_READY =
      List.of(
          new Transition.ToInit(1, Set.of(), 3),
          new Transition.ToReadyToReceive(
              new AddressVector(1, 2, 0, new Gid(1, 2), 0, 1, 106, 0xabcde), 5, 1024, 0, 1, 12),
          new Transition.ToReadyToSend(0, 14, 7, 7, 1));

  private StandInScenes() {}

  public static void main(String[] args) {
    LogManager.getLogManager().reset();
    try (Device device = Devices.open("xrc_0");
        ProtectionDomain domain = device.allocateProtectionDomain();
        CompletionQueue queue = device.createCompletionQueue(9, () -> {})) {
      say("== domains");
      domains(device, Path.of(args[0]));
      say("== receiving");
      receiving(domain, queue);
      say("== probes");
      var _ = device.supports(Capability.SEND_BATCHES);
      say("== sending");
      sending(domain, queue);
      say("== allocator");
      allocator(domain, queue);
    }
    say("== pool");
    pool();
    say("== short");
    shortNumbers();
    say("== twins");
    twins();
    HabitScenes.play();
  }

  private static void domains(Device device, Path file) {
    attempt(() -> device.openXrcDomain(file, Mode.OPEN));
    try (var _ = device.openXrcDomain(file, Mode.CREATE_NEW)) {
      attempt(() -> device.openXrcDomain(file, Mode.CREATE_NEW));
      attempt(() -> device.openXrcDomain(file, Mode.OPEN));
    }
    attempt(() -> device.openXrcDomain(file, Mode.OPEN));
    attempt(() -> device.openXrcDomain(file.resolveSibling("missing"), Mode.CREATE));
    attempt(() -> device.openXrcDomain(null, Mode.OPEN));
  }

  private static void receiving(ProtectionDomain domain, CompletionQueue queue) {
    try (XrcDomain xrc = domain.device().openXrcDomain(null, Mode.CREATE);
        SharedReceiveQueue shared = xrc.createSharedReceiveQueue(domain, queue, 7, 1);
        XrcDomain.Receiver receiver = xrc.createReceiver();
        XrcDomain.Receiver again = xrc.openReceiver(receiver.number())) {
      say("queue %#x of %d".formatted(shared.number(), shared.depth()));
      shared.post(new ReceiveRequest().receive(4).segment(1, 99, 3));
      TO_READY.forEach(receiver::modify);
      say(receiver.state() + " " + (again.number() == receiver.number()));
      attempt(() -> xrc.openReceiver(0xffff));
      attempt(() -> domain.createQueuePair(config(queue).withSharedReceives(shared)));
      attempt(() -> closed(xrc::close));
    }
  }

  private static void sending(ProtectionDomain domain, CompletionQueue queue) {
    QueuePairConfig config =
        config(queue).withType(QueuePair.Type.XRC_SEND).with(Feature.SEND_BATCHES);
    try (QueuePair sender = domain.createQueuePair(config)) {
      TO_READY.forEach(sender::modify);
      try {
        sender.post(
            new SendRequest().send(1).toSharedQueue(0xabc).next(new SendRequest().send(13)));
      } catch (PostException e) {
        say(e.reason() + " after " + e.posted());
      }
      SendRequest swap = new SendRequest().compareAndSwap(2, 800, 6, 10, 11).segment(40, 8, 5);
      sender.startBatch().add(swap.toSharedQueue(0xdef)).complete();
      attempt(() -> closed(() -> sender.post(new ReceiveRequest().receive(1))));
    }
  }

  private static void allocator(ProtectionDomain domain, CompletionQueue queue) {
    List<Supplier<QueueAllocator.Answer>> answers =
        List.of(
            () -> new QueueAllocator.Memory(Arena.ofAuto().allocate(256, 64)),
            QueueAllocator.Failure::new,
            QueueAllocator.UseDefault::new,
            () -> new QueueAllocator.Memory(Arena.ofAuto().allocate(255, 64)),
            () -> {
              throw new OutOfMemoryError();
            });
    for (Supplier<QueueAllocator.Answer> answer : answers) {
      try (ProtectionDomain parent = domain.withAllocator(new Scripted(answer))) {
        attempt(() -> parent.createQueuePair(config(queue)));
      }
    }
    try (ProtectionDomain parent = domain.withAllocator(new Scripted(answers.get(2)))) {
      attempt(() -> parent.createQueuePair(config(queue).withDepths(13, 1)));
      attempt(() -> closed(domain::close));
    }
  }

  private record Scripted(Supplier<Answer> answer) implements QueueAllocator {
    @Override
    public Answer allocate(long bytes, long alignment, long type) {
      say("allocate %d %d %#x".formatted(bytes, alignment, type));
      return answer.get();
    }

    @Override
    public void free(MemorySegment segment, long type) {
      say(
          "free %d holding %#x"
              .formatted(segment.byteSize(), segment.get(ValueLayout.JAVA_BYTE, 0)));
    }
  }

  private static void pool() {
    attempt(() -> Devices.open("xrc_0", ContextPool.DEFAULTS));
    attempt(() -> Devices.open("hns_0", ContextPool.DEFAULTS));
    for (Device opened :
        List.of(Devices.open("hns_0", new ContextPool(8192, 1L << 33, 0)), Devices.open("hns_0"))) {
      try (Device device = opened;
          ProtectionDomain domain = device.allocateProtectionDomain();
          CompletionQueue queue = device.createCompletionQueue(9, () -> {})) {
        domain.createQueuePair(config(queue).with(Feature.POOLED)).close();
        domain.createQueuePair(config(queue)).close();
      }
    }
  }

  private static void shortNumbers() {
    try (Device mana = Devices.open("mana_0");
        Device other = Devices.open("hns_0");
        ProtectionDomain small = mana.allocateShortProtectionDomain();
        ProtectionDomain plain = mana.allocateProtectionDomain()) {
      say("%#x %s".formatted(small.shortNumber().orElseThrow(), plain.shortNumber().isPresent()));
      attempt(other::allocateShortProtectionDomain);
      attempt(() -> other.openXrcDomain(null, Mode.CREATE));
      attempt(() -> plain.withAllocator(new Scripted(QueueAllocator.Failure::new)));
    }
  }

  private static void twins() {
    for (String name : List.of("hns_0", "mana_0", "hns_0")) {
      try (IbvDevice device = (IbvDevice) Devices.open(name)) {
        say(device.context.handle.call(IbvDevice.Identity::of).toString());
      }
    }
  }

  private static QueuePairConfig config(CompletionQueue queue) {
    return QueuePairConfig.of(queue, 4, 4);
  }

  static AutoCloseable closed(Runnable action) {
    action.run();
    return () -> {};
  }

  static void attempt(Supplier<AutoCloseable> action) {
    try (var _ = action.get()) {
      say("ok");
    } catch (RdmaException e) {
      say(e.reason().name());
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  static void say(String line) {
    System.out.println(line);
  }
}
