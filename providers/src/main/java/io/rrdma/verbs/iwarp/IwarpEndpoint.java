package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.soft.SoftEndpoint;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the two ends of a connection share: its socket and stream, and their end. */
abstract class IwarpEndpoint extends SoftEndpoint implements Host.Resource, Stream.Owner {
  final Tcp tcp;

  private final Host host;
  private @Nullable Runnable announcement;
  private boolean streaming;

  IwarpEndpoint(Host host, Tcp tcp) {
    super(host.device, new Location.Socket(tcp.local()), new Location.Socket(tcp.remote));
    this.host = host;
    this.tcp = tcp;
    host.resources.add(this);
  }

  /**
   * Hands the socket to a stream. From now on only the queue pair's end closes it.
   *
   * @param announce reports that the connection is established
   */
  final void startStream(Handshake terms, Consumer<Stream> opening, Runnable announce) {
    try (var _ = scheduler.lock()) {
      announcement = announce;
      Stream stream = new Stream(host, tcp, queuePair(), this);
      queuePair().establish(stream.link(), terms.initiatorDepth(), terms.responderResources(), 0);
      streaming = true;
      opening.accept(stream);
    } catch (RdmaException e) {
      fail(e); // The application closed or failed the queue pair during the handshake.
    }
  }

  /** Ends the set-up, and reports why. */
  final void fail(RdmaException cause) {
    disconnect();
    finishWith(events -> events.onFailed(cause));
  }

  final void failHandshake(Exception e, Reason reason, String remedy) {
    fail(
        new RdmaException(
            reason, "The handshake with " + tcp + " failed, " + e.getMessage() + ": " + remedy, e));
  }

  /** Reports the last event. */
  final void finishWith(Consumer<Events> event) {
    report(
        events -> {
          observe(null);
          event.accept(events);
        });
  }

  @Override
  public final void onOpened() {
    if (announcement != null) {
      announcement.run();
      announcement = null;
    }
  }

  @Override
  public final void onEnded(@Nullable RdmaException cause) {
    finishWith(events -> events.onDisconnected(cause));
  }

  @Override
  public final void disconnect() {
    if (!streaming) {
      tcp.close();
    }
    failQueuePair(null);
  }

  @Override
  public void close() {
    forget();
    disconnect();
  }

  /** Frees all but the socket. */
  final void forget() {
    observe(null);
    host.resources.remove(this);
  }
}
