package io.rrdma.bench.parts;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import java.lang.foreign.Arena;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** A queue pair that is connected to itself. */
final class Loopback implements AutoCloseable {
  private static final int SIZE = 64;

  private final Device device;
  private final ProtectionDomain domain;
  private final MemoryRegion region;
  private final CompletionQueue completions;
  private final QueuePair pair;
  private final SendRequest send = new SendRequest();
  private final ReceiveRequest receive = new ReceiveRequest();
  private final Consumer<Completion> handler = this::onCompletion;
  private long posted;
  private long idSum;

  Loopback(String name, Function<Device, AddressVector> self) {
    device = Devices.open(name);
    domain = device.allocateProtectionDomain();
    region = domain.register(Arena.ofAuto().allocate(2 * SIZE), Set.of(MemoryAccess.LOCAL_WRITE));
    completions = device.createCompletionQueue(32, () -> {});
    pair = domain.createQueuePair(QueuePairConfig.of(completions, 16, 16));
    pair.modify(new Transition.ToInit(1, Set.of()));
    pair.modify(new Transition.ToReadyToReceive(self.apply(device), pair.number(), 1024, 0, 1, 12));
    pair.modify(new Transition.ToReadyToSend(0, 14, 7, 7, 1));
  }

  void postReceive() {
    pair.post(receive.receive(++posted).segment(region, SIZE, SIZE));
  }

  void postSend() {
    pair.post(send.send(++posted).segment(region, 0, SIZE));
  }

  /** Polls for that many completions, and returns the sum of all ids so far. */
  long complete(int count) {
    for (int seen = 0; seen < count; ) {
      seen += completions.poll(handler, count);
    }
    return idSum;
  }

  @Override
  public void close() {
    pair.close();
    completions.close();
    region.close();
    domain.close();
    device.close();
  }

  private void onCompletion(Completion completion) {
    if (completion.status() != Completion.Status.SUCCESS) {
      throw new IllegalStateException("A request ended in " + completion.status());
    }
    idSum += completion.id();
  }
}
