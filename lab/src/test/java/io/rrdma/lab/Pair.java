package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import java.lang.foreign.Arena;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;

/** Both ends of a connection. Closing it leaves everything to the manager's own clean-up. */
final class Pair implements AutoCloseable {
  static final ConnectOptions PATIENT = ConnectOptions.defaults().withTimeout(Await.PATIENCE);

  static final class End {
    final Queue<CmEvent> events = new ConcurrentLinkedQueue<>();
    UnaryOperator<ProtectionDomain> domainOf = UnaryOperator.identity();
    CmId id;
    ProtectionDomain domain;
    CompletionQueue completions;
    MemoryRegion region;
    QueuePair queuePair;

    <T extends CmEvent> T await(Class<T> type) {
      Await.until(type.getSimpleName() + " is reported", () -> !events.isEmpty());
      CmEvent event = events.remove();
      return assertInstanceOf(type, event, event::toString);
    }

    CmId equip(CmId id) {
      this.id = id;
      domain = domainOf.apply(id.device().allocateProtectionDomain());
      completions = id.device().createCompletionQueue(64, () -> {});
      region = domain.register(Arena.ofAuto().allocate(4096), Set.of(MemoryAccess.LOCAL_WRITE));
      queuePair = id.createQueuePair(domain, QueuePairConfig.of(completions, 16, 16));
      return id;
    }

    /** Resolves, and connects once the device is known. */
    void dial(ConnectionManager manager, Address address, ConnectOptions options) {
      manager.resolve(address, options, events::add);
      equip(await(CmEvent.Resolved.class).id()).connect(ConnectParameters.defaults());
    }
  }

  final DriverThread thread = new DriverThread("rrdma-cm");
  final ConnectionManager manager = ConnectionManager.open(thread.driver(), EngineOptions.DEFAULTS);
  final End client = new End();
  final End server = new End();

  Pair() {
    this(Lab.anyPort(), UnaryOperator.identity(), PATIENT);
  }

  /** {@code serversDomain} makes the server's domain from a plain one. */
  Pair(UnaryOperator<ProtectionDomain> serversDomain) {
    server.domainOf = serversDomain;
    connect(Lab.anyPort(), UnaryOperator.identity(), PATIENT);
  }

  /** {@code target} turns the listener's address into the one to connect to. */
  Pair(Address listenOn, UnaryOperator<Address> target, ConnectOptions options) {
    connect(listenOn, target, options);
  }

  private void connect(Address listenOn, UnaryOperator<Address> target, ConnectOptions options) {
    try (CmListener listener = manager.listen(listenOn, Await.PATIENCE, server.events::add)) {
      client.dial(manager, target.apply(listener.address()), options);
      Await.until("a request comes", () -> !server.events.isEmpty() || !client.events.isEmpty());
      assertTrue(client.events.isEmpty(), client.events::toString);
      server.equip(server.await(CmEvent.ConnectRequest.class).id());
      server.id.accept(ConnectParameters.defaults());
      client.await(CmEvent.Established.class);
      server.await(CmEvent.Established.class);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    manager.close();
    thread.close();
  }
}
