package io.rrdma.transport;

import static io.rrdma.transport.BareAddress.IWARP;
import static io.rrdma.transport.BareAddress.RDMA;
import static io.rrdma.transport.BareAddress.SHM;

import io.rrdma.cm.Address;
import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.frame.Hello;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Leads a connection with a bare address through the engines, best first, and keeps the reasons.
 */
final class EngineChoice {
  private final LoopConnection connection;
  private final Worker worker;
  private final Address bare;
  private final long deadlineNs;
  private final Queue<Address> untried = new ArrayDeque<>();
  private final StringJoiner passedOver = new StringJoiner(", and ");
  private UUID serverId = Hello.ANY;
  private boolean serverHasRdma;
  private @Nullable Inquiry inquiry;

  EngineChoice(LoopConnection connection, Address bare) {
    this.connection = connection;
    this.bare = bare;
    worker = connection.worker;
    deadlineNs = System.nanoTime() + worker.settings.connectTimeout.toNanos();
  }

  void start() {
    inquiry = new Inquiry(worker, bare, this::onDirections, connection::release);
  }

  void cancel() {
    if (inquiry != null) {
      inquiry.close();
    }
  }

  /** Notes why the engine that was tried failed. Returns whether there is another. */
  boolean passOver(RdmaException cause) {
    boolean elsewhere = connection.engine().equals(SHM) && cause.reason() == Reason.NO_LISTENER;
    passedOver.add(
        elsewhere
            ? "the server is on another host or has another shm directory"
            : connection.engine() + " failed (" + cause.getMessage() + ")");
    return !untried.isEmpty();
  }

  void tryNext() {
    Address next = untried.remove();
    connection.choose(next, reasonFor(next.scheme()));
    // An engine whose packets are dropped must leave time for the next.
    long leftNs = (deadlineNs - System.nanoTime()) / (untried.isEmpty() ? 1 : 2);
    // Whoever answers on the TCP port is the server, even if it was restarted just now.
    UUID wanted = next.scheme().equals(IWARP) ? Hello.ANY : serverId;
    connection.opening.dial(next, wanted, Duration.ofNanos(Math.max(1, leftNs)));
  }

  /** What to report when the last engine has failed. */
  RdmaException giveUp(RdmaException cause) {
    return worker.settings.requireRdma
        ? new RdmaException(
            cause.reason(),
            "requireRdma is set, but %s cannot be reached over RDMA: %s"
                .formatted(bare, cause.getMessage()),
            cause)
        : cause;
  }

  void onEstablished() {
    worker.choices.record(bare, connection.engine(), connection.engineReason());
  }

  private void onDirections(Address iwarp, Directions directions) {
    boolean anyEngine = !worker.settings.requireRdma;
    serverId = directions.serverId();
    serverHasRdma = directions.rdmaPort() != 0;
    if (!directions.onShm()) {
      passedOver.add("the server does not listen on shm");
    } else if (anyEngine) {
      untried.add(Address.parse(Directions.shmAddress(serverId)));
    }
    if (serverHasRdma) {
      untried.add(BareAddress.on(RDMA, iwarp, directions.rdmaPort()));
    }
    if (anyEngine) {
      untried.add(iwarp);
    }
    if (untried.isEmpty()) {
      connection.release(
          giveUp(
              new RdmaException(
                  Reason.UNREACHABLE, "the server does not listen on rdma, and its log says why")));
    } else {
      tryNext();
    }
  }

  private String reasonFor(String engine) {
    return switch (engine) {
      case SHM -> "the server is on this host";
      case RDMA ->
          worker.settings.requireRdma
              ? "requireRdma is set"
              : "both ends have RDMA, and " + passedOver;
      default -> passedOver + (serverHasRdma ? "" : ", and the server does not listen on rdma");
    };
  }
}
