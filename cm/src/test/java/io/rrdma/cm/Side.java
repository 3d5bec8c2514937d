package io.rrdma.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A manager on a thread of its own, with what one connection needs. */
final class Side implements AutoCloseable {
  final DriverThread thread = new DriverThread("cm-test");
  final Events events = new Events();
  final ConnectionManager manager;
  CmId id;
  QueuePair queuePair;

  private final Arena arena = Arena.ofShared();
  private CompletionQueue completions;
  private MemoryRegion region;

  Side(TestEngine engine) {
    this(new EngineOptions(false, engine.adapterTestMode(), null));
  }

  Side(EngineOptions options) {
    manager = ConnectionManager.open(thread.driver(), options);
  }

  /** Gives the id a queue pair, with one receive posted. */
  CmId prepare(CmId id) {
    this.id = id;
    ProtectionDomain domain = id.device().allocateProtectionDomain();
    completions = id.device().createCompletionQueue(8, () -> {});
    region = domain.register(arena.allocate(128), Set.of(MemoryAccess.LOCAL_WRITE));
    queuePair = id.createQueuePair(domain, QueuePairConfig.of(completions, 2, 2));
    queuePair.post(new ReceiveRequest().receive(1).segment(region, 0, 64));
    return id;
  }

  CmId resolve(Address address, ConnectOptions options) {
    CmId resolving = manager.resolve(address, options, events);
    assertEquals(resolving, events.take(CmEvent.Resolved.class).id());
    return prepare(resolving);
  }

  void send(int bytes) {
    queuePair.post(new SendRequest().send(2).segment(region, 64, bytes));
  }

  Completion completion() {
    List<Completion> seen = new ArrayList<>();
    Await.until("a request completes", () -> completions.poll(c -> seen.add(c.copy()), 1) == 1);
    return seen.getFirst();
  }

  @Override
  public void close() {
    manager.close();
    thread.close();
    arena.close();
  }
}
