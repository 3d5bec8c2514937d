package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** A client and a server on one engine, each with a connection manager and a device of its own. */
final class Rig implements AutoCloseable {
  /** No retries for a missing receive, so that it fails at once on every device. */
  static final ConnectParameters STRICT =
      ConnectParameters.defaults().withRnrRetries(0).withReadDepths(4, 4);

  final BlockingQueue<CmEvent> clientEvents = new LinkedBlockingQueue<>();
  final BlockingQueue<CmEvent> serverEvents = new LinkedBlockingQueue<>();
  Side client;
  Side server;
  CmId clientId;
  CmId serverId;
  private final List<DriverThread> threads = new ArrayList<>();
  private final List<CmId> ids = new ArrayList<>();
  private final Path directory;
  private final ConnectionManager clientManager;
  private final ConnectionManager serverManager;
  private final CmListener listener;

  Rig(TestEngine engine) {
    this(engine, null);
  }

  Rig(TestEngine engine, Path directory) {
    this.directory = directory;
    clientManager = manager(engine);
    serverManager = manager(engine);
    listener =
        serverManager.listen(Address.parse(engine.newAddress()), Await.PATIENCE, serverEvents::add);
  }

  /** Makes another connection, whose queue pairs become the sides' own. */
  void connect(ConnectParameters parameters, Function<Side, QueuePairConfig> config) {
    connect(parameters, config, _ -> {});
  }

  /** The same, with a look at each queue pair before it is connected. */
  void connect(
      ConnectParameters parameters,
      Function<Side, QueuePairConfig> config,
      Consumer<QueuePair> prepare) {
    clientId =
        clientManager.resolve(
            listener.address(),
            ConnectOptions.defaults().withTimeout(Await.PATIENCE),
            clientEvents::add);
    ids.add(clientId);
    await(clientEvents, CmEvent.Resolved.class);
    client = client != null ? client : new Side(clientId.device(), clientId.port(), false);
    client.queuePair = client.own(clientId.createQueuePair(client.domain, config.apply(client)));
    prepare.accept(client.queuePair);
    clientId.connect(parameters);
    serverId = await(serverEvents, CmEvent.ConnectRequest.class).id();
    ids.add(serverId);
    server = server != null ? server : new Side(serverId.device(), serverId.port(), true);
    server.queuePair = server.own(serverId.createQueuePair(server.domain, config.apply(server)));
    prepare.accept(server.queuePair);
    serverId.accept(parameters);
    await(clientEvents, CmEvent.Established.class);
    await(serverEvents, CmEvent.Established.class);
  }

  /** Waits for an event, past the ends of earlier connections. */
  static <T extends CmEvent> T await(BlockingQueue<CmEvent> events, Class<T> type) {
    while (true) {
      Await.until(type.getSimpleName() + " is reported", () -> !events.isEmpty());
      CmEvent event = events.remove();
      if (type.isInstance(event)) {
        return type.cast(event);
      }
      assertTrue(event instanceof CmEvent.Disconnected, () -> "Unexpected " + event);
    }
  }

  @Override
  public void close() {
    try {
      ids.forEach(CmId::disconnect);
      Stream.of(client, server).filter(Objects::nonNull).forEach(Side::close);
    } finally {
      clientManager.close();
      serverManager.close();
      threads.forEach(DriverThread::close);
    }
  }

  private ConnectionManager manager(TestEngine engine) {
    DriverThread thread = new DriverThread("conformance");
    threads.add(thread);
    return ConnectionManager.open(
        thread.driver(), new EngineOptions(false, engine.adapterTestMode(), directory));
  }
}
