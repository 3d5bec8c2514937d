package io.rrdma.transport.group;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Counter;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.connection.ConnectionTable;
import io.rrdma.transport.connection.Home;
import io.rrdma.transport.connection.LoopConnection;
import io.rrdma.transport.device.LoopDevices;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.report.ErrorLog;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One loop with all that it owns, which must end before it does. */
final class Worker {
  final PollingLoop loop;
  final LoopThreads threads;
  final ConnectionManager manager;
  final Home home;
  final Map<CmListener, Acceptor> listeners = new ConcurrentHashMap<>();
  private final Tally tally = new Tally();
  private final ConnectionTable connections;
  private final LoopDevices devices;
  private final Consumer<RdmaException> onGivenUp;

  /** Connections and control calls. */
  private int holds;

  private boolean closing;

  @SuppressWarnings("NullAway") // The parts only keep these references.
  Worker(Commons commons, Supplier<List<Engine>> engines, Consumer<RdmaException> onGivenUp) {
    this.onGivenUp = onGivenUp;
    TransportSettings settings = commons.settings();
    Driver driver = new Driver();
    loop = new PollingLoop(driver, settings.commandSlots, settings.sleepAfterNs, this::adoptCaller);
    threads = new LoopThreads(this, loop, settings);
    manager = ConnectionManager.open(driver, settings.engineOptions, engines);
    connections = new ConnectionTable(settings, this::hold);
    devices = new LoopDevices(settings, loop, this::hold);
    ErrorLog errors = new ErrorLog(Connection.class);
    // A longest message may be on its way in each direction.
    var rooms = new RoomPool(loop, 2L * settings.maxMessageBytes + (8 << 20));
    home = new Home(commons, loop, manager, devices, connections, rooms, tally, errors);
  }

  @Nullable Connection connect(Address address, ConnectionHandler handler) {
    return LoopConnection.connect(home, handler, address);
  }

  void onRejected() {
    tally.connectionsRejected++;
  }

  boolean isConnectedTo(Worker other) {
    return connections.mayHavePeersIn(other.connections);
  }

  /** Closes everything in good order, and then stops the loop. */
  void shutDown() {
    close(null);
  }

  /** Ends everything at once, for a loop that cannot go on. */
  void giveUp(RdmaException cause) {
    onGivenUp.accept(cause);
    devices.giveUp();
    Set.copyOf(listeners.values()).forEach(acceptor -> acceptor.fail(cause));
    close(cause);
  }

  /** Whether every connection and control call has ended. */
  boolean isIdle() {
    return holds == 0;
  }

  void finish() {
    loop.finish();
    home.rooms().close();
    Teardown.close(manager);
    loop.driver().close();
  }

  /** Another thread may call, and gets a recent state. */
  void dump(String prefix, StringBuilder out) {
    connections.describe().forEach(line -> out.append(prefix).append(line).append('\n'));
  }

  /** Another thread may call, and gets a recent value. */
  long count(Counter counter) {
    return switch (counter) {
      case MESSAGES_SENT -> tally.messagesSent;
      case MESSAGES_RECEIVED -> tally.messagesReceived;
      case BYTES_SENT -> tally.bytesSent;
      case BYTES_RECEIVED -> tally.bytesReceived;
      case OPERATIONS_COMPLETED -> tally.operationsCompleted;
      case CREDIT_STALLS -> tally.creditStalls;
      case MESSAGES_DROPPED -> tally.messagesDropped;
      case CONNECTIONS_OPENED -> tally.connectionsOpened;
      case CONNECTIONS_FAILED -> tally.connectionsFailed;
      case CONNECTIONS_REJECTED -> tally.connectionsRejected;
      case CONNECTIONS -> connections.size();
      case SEND_BUFFERS -> devices.countBuffers(SendPool::size);
      case SEND_BUFFERS_IN_USE -> devices.countBuffers(SendPool::inUse);
      case WINDOW_BYTES -> devices.countWindowBytes();
      case SENDS -> devices.ledger.sends;
      case POSTS -> devices.ledger.posts;
      case SEND_COMPLETIONS -> devices.ledger.sendCompletions;
      case RECEIVE_COMPLETIONS -> devices.ledger.receiveCompletions;
      case REGISTRATIONS -> devices.ledger.registrations.get();
      case REGISTERED_BYTES -> devices.ledger.registeredBytes.get();
      case REASSEMBLY_BYTES, KEPT_BYTES, SHARED_BYTES -> 0; // The loops share those limits.
    };
  }

  private boolean adoptCaller() {
    return threads.adoptCaller();
  }

  private void close(@Nullable RdmaException cause) {
    hold(1);
    closing = true;
    Teardown.closeAll(listeners.keySet());
    connections.close(cause);
    hold(-1);
  }

  private void hold(int change) {
    holds += change;
    if (holds == 0 && closing) {
      devices.close();
      if (holds == 0) {
        loop.stop();
      }
    }
  }
}
