package io.rrdma.verbs.ibv;

import static io.rrdma.verbs.ibv.StandInScenes.attempt;
import static io.rrdma.verbs.ibv.StandInScenes.closed;
import static io.rrdma.verbs.ibv.StandInScenes.say;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.ffi.Library;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** The part of {@link StandInScenes} in which providers say too little, or too much. */
final class HabitScenes {
  private HabitScenes() {}

  static void play() {
    say("== refusals");
    on("terse_0", HabitScenes::refusals);
    say("== limits");
    on("terse_0", HabitScenes::limits);
    say("== inline");
    for (String name : List.of("terse_0", "mana_0", "hns_0")) {
      on(name, HabitScenes::inline);
    }
    say("== states");
    on("mana_0", HabitScenes::states);
    say("== gids");
    for (String name : List.of("terse_0", "hns_0")) {
      on(
          name,
          (domain, _) ->
              domain
                  .device()
                  .gids(1)
                  .forEach(
                      e -> say((e.index() + " " + e.type() + " " + e.networkInterface()).strip())));
    }
    say("== vectors");
    vectors();
  }

  private static void refusals(ProtectionDomain domain, QueuePairConfig config) {
    Library.C.call("dup", -1); // Leaves EBADF.
    say(Library.C.call("getpid").errno() + " is left of errno");
    attempt(() -> domain.createQueuePair(config.withMaxInlineBytes(256)));
    attempt(() -> domain.createQueuePair(config.withDepths(101, 1)));
    attempt(() -> domain.createQueuePair(config.withDepths(102, 1)));
  }

  private static void limits(ProtectionDomain domain, QueuePairConfig config) {
    DeviceAttributes limits = domain.device().attributes();
    say(limits.maxMessageBytes() + " " + limits.maxRegionBytes() + " " + limits.maxQueueDepth());
    say(config.sendCompletions().capacity() + " entries");
    attempt(() -> domain.createQueuePair(config.withMaxSegments(2)));
  }

  private static void inline(ProtectionDomain domain, QueuePairConfig config) {
    try (QueuePair pair = domain.createQueuePair(config.withMaxInlineBytes(64))) {
      say(domain.device().name() + " " + pair.config().maxInlineBytes());
    }
  }

  private static void states(ProtectionDomain domain, QueuePairConfig config) {
    try (QueuePair pair = domain.createQueuePair(config)) {
      attempt(() -> closed(() -> pair.modify(new Transition.ToError())));
      pair.modify(new Transition.ToInit(1, Set.of(), 3));
      say(pair.state().name());
      AddressVector way = new AddressVector(1, 0, 0, new Gid(1, 2), 0, 1, 106, 0xabcde);
      for (AddressVector tried : List.of(way, way.withLid(2))) {
        attempt(
            () ->
                closed(
                    () -> pair.modify(new Transition.ToReadyToReceive(tried, 5, 1024, 0, 1, 12))));
      }
      pair.modify(new Transition.ToError());
      pair.modify(new Transition.ToError());
      say(pair.state().name());
    }
  }

  /** Each queue has a context of its own, as each loop's has. */
  private static void vectors() {
    List<CompletionQueue> queues = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      queues.add(Devices.open("hns_0").createCompletionQueue(33, () -> {}));
    }
    Device second = queues.get(1).device();
    queues.get(1).close();
    queues.set(1, second.createCompletionQueue(33, () -> {}));
    for (CompletionQueue queue : queues) {
      queue.close();
      queue.device().close();
    }
  }

  private static void on(String name, BiConsumer<ProtectionDomain, QueuePairConfig> scene) {
    try (Device device = Devices.open(name);
        ProtectionDomain domain = device.allocateProtectionDomain();
        CompletionQueue queue = device.createCompletionQueue(9, () -> {})) {
      scene.accept(domain, QueuePairConfig.of(queue, 4, 4));
    }
  }
}
