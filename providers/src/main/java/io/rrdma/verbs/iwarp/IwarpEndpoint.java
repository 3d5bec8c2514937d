package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the two ends of a connection share: its socket, queue pair and stream, and their end. */
abstract class IwarpEndpoint implements Endpoint, Host.Resource, Stream.Owner {
  final Host host;
  final Tcp tcp;
  InetSocketAddress local;

  private @Nullable Events events;
  private volatile @Nullable SoftQueuePair queuePair;
  private @Nullable Handshake agreed;
  private boolean streaming;
  private boolean established;
  private boolean ended;

  /** Set under the device's lock, since the event that says so may be put off. */
  private volatile boolean opened;

  IwarpEndpoint(Host host, Tcp tcp) {
    this.host = host;
    this.tcp = tcp;
    local = tcp.local();
    host.resources.add(this);
  }

  /** How long to put off {@code onEstablished}. */
  long establishedDelayNs() {
    return 0;
  }

  /** Hands the socket to a stream. From now on only the queue pair's end closes it. */
  final void startStream(Handshake terms, Consumer<Stream> opening) {
    agreed = terms;
    SoftQueuePair own = Objects.requireNonNull(queuePair);
    host.device.lock();
    try {
      Stream stream = new Stream(host, tcp, own, this);
      own.establish(stream.link(), terms.initiatorDepth(), terms.responderResources(), 0);
      streaming = true;
      opening.accept(stream);
    } catch (RdmaException e) {
      fail(e); // The application closed or failed the queue pair during the handshake.
    } finally {
      host.device.unlock();
    }
  }

  /** Ends the set-up, and reports why. */
  final void fail(RdmaException cause) {
    hangUp();
    finishWith(events -> events.onFailed(cause));
  }

  final void failHandshake(Exception e, Reason reason, String remedy) {
    fail(
        new RdmaException(
            reason, "The handshake with " + tcp + " failed, " + e.getMessage() + ": " + remedy, e));
  }

  /** Reports an event later, unless the endpoint has ended by then. */
  final void report(Consumer<Events> event) {
    host.driver.execute(() -> tell(event));
  }

  /** Reports the last event later. */
  final void finishWith(Consumer<Events> event) {
    report(
        events -> {
          ended = true;
          event.accept(events);
        });
  }

  final void hangUp() {
    if (!streaming) {
      tcp.close();
    }
    SoftQueuePair own = queuePair;
    if (own != null) {
      host.device.locked(() -> own.fail(null));
    }
  }

  @Override
  public final void onOpened() {
    opened = true;
    long delayNs = establishedDelayNs();
    Runnable announce = () -> tell(this::announce);
    host.driver.execute(delayNs == 0 ? announce : () -> host.driver.timer(announce).set(delayNs));
  }

  @Override
  public final void onEnded(@Nullable RdmaException cause) {
    if (opened) {
      report(this::announce);
    }
    finishWith(events -> events.onDisconnected(cause));
  }

  @Override
  public final void observe(Events events) {
    this.events = events;
  }

  @Override
  public final Device device() {
    return host.device;
  }

  @Override
  public final int port() {
    return 1;
  }

  @Override
  public final boolean controlCallsBlock() {
    return false;
  }

  @Override
  public final Location local() {
    return new Location.Socket(local);
  }

  @Override
  public final Location remote() {
    return new Location.Socket(tcp.remote);
  }

  @Override
  public final QueuePair createQueuePair(ProtectionDomain domain, QueuePairConfig config) {
    SoftQueuePair created = host.device.createQueuePair(domain, config);
    queuePair = created;
    return created;
  }

  @Override
  public final void disconnect() {
    hangUp();
  }

  @Override
  public void close() {
    ended = true;
    host.resources.remove(this);
    hangUp();
  }

  private void announce(Events events) {
    if (!established) {
      established = true;
      events.onEstablished(Objects.requireNonNull(agreed));
    }
  }

  private void tell(Consumer<Events> event) {
    if (!ended && events != null) {
      event.accept(events);
    }
  }
}
