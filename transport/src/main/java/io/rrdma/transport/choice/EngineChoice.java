package io.rrdma.transport.choice;

import static io.rrdma.transport.choice.BareAddress.IWARP;
import static io.rrdma.transport.choice.BareAddress.RDMA;
import static io.rrdma.transport.choice.BareAddress.SHM;

import io.rrdma.cm.Address;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.frame.Hello;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.UUID;

/**
 * Leads a connection with a bare address through the engines, best first, and keeps the reasons.
 */
public final class EngineChoice {
  /** The connection that is being opened. */
  public interface Seeker {
    /** Tries one engine. The listener must have the id, unless that is {@link Hello#ANY}. */
    void dial(Address address, String reason, UUID serverId, Duration timeout);

    void onNoEngine(RdmaException cause);
  }

  private final Seeker seeker;
  private final boolean requireRdma;
  private final Inquiry inquiry;
  private final Address bare;
  private final long deadlineNs;
  private final Queue<Address> untried = new ArrayDeque<>();
  private final StringJoiner passedOver = new StringJoiner(", and ");
  private UUID serverId = Hello.ANY;
  private boolean serverHasRdma;
  private String engine = "";

  /** Starts to ask the server how it can be reached. */
  public EngineChoice(
      Seeker seeker, Address bare, ConnectionManager manager, TransportSettings settings) {
    this.seeker = seeker;
    this.bare = bare;
    requireRdma = settings.requireRdma;
    deadlineNs = System.nanoTime() + settings.connectTimeout.toNanos();
    inquiry = new Inquiry(manager, settings, bare, this::onDirections, seeker::onNoEngine);
  }

  public void cancel() {
    inquiry.close();
  }

  /** Notes why the engine that was tried failed. Returns whether there is another. */
  public boolean passOver(RdmaException cause) {
    boolean elsewhere = engine.equals(SHM) && cause.reason() == Reason.NO_LISTENER;
    passedOver.add(
        elsewhere
            ? "the server is on another host or has another shm directory"
            : engine + " failed (" + cause.getMessage() + ")");
    return !untried.isEmpty();
  }

  public void tryNext() {
    Address next = untried.remove();
    engine = next.scheme();
    // An engine whose packets are dropped must leave time for the next.
    long leftNs = (deadlineNs - System.nanoTime()) / (untried.isEmpty() ? 1 : 2);
    // Whoever answers on the TCP port is the server, even if it was restarted just now.
    UUID wanted = engine.equals(IWARP) ? Hello.ANY : serverId;
    seeker.dial(next, reason(), wanted, Duration.ofNanos(Math.max(1, leftNs)));
  }

  /** What to report when the last engine has failed. */
  public RdmaException giveUp(RdmaException cause) {
    return requireRdma
        ? new RdmaException(
            cause.reason(),
            "requireRdma is set, but %s cannot be reached over RDMA: %s"
                .formatted(bare, cause.getMessage()),
            cause)
        : cause;
  }

  public void onEstablished(ChoiceLog log) {
    log.record(bare, engine, reason());
  }

  private void onDirections(Address iwarp, Directions directions) {
    serverId = directions.serverId();
    serverHasRdma = directions.rdmaPort() != 0;
    if (!directions.onShm()) {
      passedOver.add("the server does not listen on shm");
    } else if (!requireRdma) {
      untried.add(Address.parse(Directions.shmAddress(serverId)));
    }
    if (serverHasRdma) {
      untried.add(BareAddress.on(RDMA, iwarp, directions.rdmaPort()));
    }
    if (!requireRdma) {
      untried.add(iwarp);
    }
    if (untried.isEmpty()) {
      seeker.onNoEngine(
          giveUp(
              new RdmaException(
                  Reason.UNREACHABLE, "the server does not listen on rdma, and its log says why")));
    } else {
      tryNext();
    }
  }

  private String reason() {
    return switch (engine) {
      case SHM -> "the server is on this host";
      case RDMA -> requireRdma ? "requireRdma is set" : "both ends have RDMA, and " + passedOver;
      default -> passedOver + (serverHasRdma ? "" : ", and the server does not listen on rdma");
    };
  }
}
