package io.rrdma.reactor.rsocket;

import io.rrdma.cm.Address;
import io.rrdma.transport.Listener;
import io.rsocket.Closeable;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A bound RSocket server. Its threads are daemons: wait on {@link #onClose()} to stay up. */
public final class RSocketListener implements Closeable {
  private final Listener listener;
  private final AtomicBoolean disposed = new AtomicBoolean();
  private final Sinks.Empty<Void> closed;

  RSocketListener(Listener listener, Sinks.Empty<Void> closed) {
    this.listener = listener;
    this.closed = closed;
  }

  /** The address to connect to, with the real port if 0 was asked for. */
  public Address address() {
    return listener.address();
  }

  /** Fails if the listener lost its address, or its loop could not go on. */
  @Override
  public Mono<Void> onClose() {
    return closed.asMono();
  }

  /** Frees the address. As with TCP, connections that were accepted live on. */
  @Override
  public void dispose() {
    if (disposed.compareAndSet(false, true)) {
      listener.close();
      closed.tryEmitEmpty();
    }
  }

  @Override
  public boolean isDisposed() {
    return disposed.get();
  }
}
