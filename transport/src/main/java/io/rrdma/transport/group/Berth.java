package io.rrdma.transport.group;

import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.Counter;
import io.rrdma.transport.connection.Commons;
import io.rrdma.transport.connection.ConnectionTable;
import io.rrdma.transport.connection.Home;
import io.rrdma.transport.device.LoopDevices;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.link.Teardown;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Handshake;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What one transport has on one loop: its listeners, connections and counts. For the loop's thread,
 * unless a method says otherwise.
 */
final class Berth {
  final Worker worker;
  final PollingLoop loop;
  final LoopThreads threads;
  final ConnectionManager manager;
  final Home home;
  final Map<CmListener, Acceptor> listeners = new ConcurrentHashMap<>();

  /** Whether it is meant for a server, which is best kept apart from clients. */
  final boolean serves;

  /** Completes if it had to end at once. */
  final CompletableFuture<RdmaException> failure = new CompletableFuture<>();

  final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Tally tally = new Tally();
  private final ConnectionTable connections;
  private int holds;
  private boolean closing;
  private volatile boolean left;

  Berth(Worker worker, Commons commons, boolean serves) {
    this.worker = worker;
    this.serves = serves;
    loop = worker.loop;
    threads = worker.threads;
    manager = worker.manager;
    connections = new ConnectionTable(commons.settings(), this::hold);
    home =
        new Home(
            commons,
            loop,
            manager,
            worker.devices,
            connections,
            worker.rooms,
            worker.seals,
            tally,
            worker.errors);
  }

  /** Rejects a request, unless it has failed meanwhile. */
  void reject(CmId asking, RdmaException cause) {
    if (asking.state() == CmId.State.REQUESTED) {
      tally.connectionsRejected++;
      asking.reject(Fault.encode(cause, Handshake.MAX_REJECT_BYTES));
    }
  }

  boolean isConnectedTo(Berth other) {
    return connections.mayHavePeersIn(other.connections);
  }

  /** Any thread may call. */
  boolean hasLeft() {
    return left;
  }

  /** Closes everything in good order, and then leaves the loop. */
  void shutDown() {
    close(null);
  }

  /** Ends everything at once, because a loop of its transport cannot go on. */
  void giveUp(RdmaException cause) {
    failure.complete(cause);
    Set.copyOf(listeners.values()).forEach(acceptor -> acceptor.fail(cause));
    close(cause);
  }

  /** Another thread may call, and gets a recent state. */
  void dump(String prefix, StringBuilder out) {
    connections.describe().forEach(line -> out.append(prefix).append(line).append('\n'));
  }

  /** Another thread may call, and gets a recent value. The devices' counts are the whole loop's. */
  long count(Counter counter) {
    LoopDevices devices = worker.devices;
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

  private void close(@Nullable RdmaException cause) {
    hold(1);
    closing = true;
    Teardown.closeAll(listeners.keySet());
    connections.close(cause);
    hold(-1);
  }

  private void hold(int change) {
    holds += change;
    if (holds == 0 && closing && !left) {
      left = true;
      worker.onLeft(this);
    }
    worker.hold(change);
  }
}
