package io.rrdma.transport;

import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.loop.CompletionSink;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.pool.LargeMessagePool;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.quota.Heap;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.SpareMemory;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.report.ErrorLog;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** What one loop owns: its connection manager, devices, connections and scratch objects. */
final class Worker implements CompletionSink {
  final TransportSettings settings;
  final Regions regions;
  final Shared shared;
  final ErrorLog errors = new ErrorLog(Connection.class);
  final ChoiceLog choices;
  final Loop loop;
  final LoopThreads threads;
  final ConnectionManager manager;
  final Tally tally = new Tally();
  final ConnectionTable connections = new ConnectionTable();
  final LargeMessagePool largeMessages = new LargeMessagePool();
  final Map<CmListener, Acceptor> listeners = new ConcurrentHashMap<>();
  final SpareMemory spareMemory = new SpareMemory();
  final SendRequest[] sendRequests;
  final ReceiveRequest[] receiveRequests;

  private final List<DeviceContext> devices = new CopyOnWriteArrayList<>();

  /** Connections and control calls, all of which must end before the loop does. */
  private int holds;

  private boolean closing;

  Worker(
      TransportSettings settings,
      Regions regions,
      Shared shared,
      ChoiceLog choices,
      Supplier<List<Engine>> engines) {
    this.choices = choices;
    this.settings = settings;
    this.regions = regions;
    this.shared = shared;
    loop = new Loop(this, settings.commandSlots, settings.sleepAfterNs);
    manager = ConnectionManager.open(loop.driver(), settings.engineOptions, engines);
    threads = new LoopThreads(this);
    sendRequests = new SendRequest[Math.max(settings.window, ReceiveWindow.OPERATION_SLOTS)];
    receiveRequests = new ReceiveRequest[settings.window];
    Arrays.setAll(sendRequests, _ -> new SendRequest());
    Arrays.setAll(receiveRequests, _ -> new ReceiveRequest());
  }

  @Override
  public boolean onCompletion(long id, Completion.Status status, int length) {
    Channel channel = connections.find(id);
    return channel != null && channel.onCompletion(id, status, length);
  }

  @Override
  public void onQueueFailed(CompletionQueue queue, Throwable cause) {
    for (DeviceContext device : devices) {
      if (device.owns(queue)) {
        device.fail(Causes.typed(cause));
      }
    }
  }

  /** Gives a connection its place, or throws. */
  void admit(LoopConnection connection) {
    if (closing) {
      throw connection.accepted
          ? new RdmaException(RdmaException.Reason.REJECTED, "The server is closing")
          : Causes.transportClosed();
    }
    if (connections.size() >= settings.maxConnections && !hasReserveFor(connection)) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The loop has its %d connections: raise maxConnections, or try later"
              .formatted(settings.maxConnections));
    }
    if (connection.accepted && Heap.isShort()) {
      throw new RdmaException(
          RdmaException.Reason.LIMIT_REACHED,
          "The server's heap is full: raise -Xmx, or try later");
    }
    connection.owner = connections.add(connection);
    hold();
  }

  /** A few places beyond the limit are for hosts that have few, so that none can take them all. */
  private boolean hasReserveFor(LoopConnection asking) {
    int reserve = settings.reservedConnections();
    String host = Quota.hostOf(asking.remoteAddress());
    return asking.accepted
        && connections.size() < settings.maxConnections + reserve
        && connections.count(held -> Quota.hostOf(held.remoteAddress()).equals(host))
            < Math.ceilDiv(reserve, 2);
  }

  void dismiss(LoopConnection connection) {
    if (connection.owner != 0) {
      connections.remove(connection.owner);
      unhold();
    }
  }

  DeviceContext context(CmId id) {
    for (DeviceContext known : devices) {
      if (known.device.equals(id.device()) && !known.hasFailed()) {
        return known;
      }
    }
    DeviceContext made = new DeviceContext(this, id.device(), id.controlCallsBlock());
    devices.add(made);
    return made;
  }

  void retire(DeviceContext device) {
    if (devices.remove(device)) {
      device.close();
    }
  }

  void hold() {
    holds++;
  }

  void unhold() {
    if (--holds == 0 && closing) {
      devices.forEach(this::retire);
      if (holds == 0) {
        loop.stop();
      }
    }
  }

  /** Closes everything in good order, and then stops the loop. */
  void shutDown() {
    hold();
    closing = true;
    Teardown.closeAll(List.copyOf(listeners.keySet()));
    connections.forEach(connection -> connection.closing.close());
    unhold();
  }

  /** Ends everything at once, for a loop that cannot go on. */
  void giveUp(RdmaException cause) {
    hold();
    closing = true;
    shared.failure.complete(cause);
    Set.copyOf(listeners.values()).forEach(acceptor -> acceptor.fail(cause));
    Teardown.closeAll(List.copyOf(listeners.keySet()));
    connections.forEach(connection -> connection.release(cause));
    unhold();
  }

  /** Whether every connection and control call has ended. */
  boolean isIdle() {
    return holds == 0;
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
      case SEND_BUFFERS -> devices.stream().mapToLong(d -> d.countBuffers(SendPool::size)).sum();
      case SEND_BUFFERS_IN_USE ->
          devices.stream().mapToLong(d -> d.countBuffers(SendPool::inUse)).sum();
      case REASSEMBLY_BYTES -> 0; // The loops share that limit.
    };
  }
}
