package io.rrdma.cm;

import io.rrdma.verbs.engine.Connector;
import java.time.Duration;

/** An address that takes connection requests. Any thread may call. */
public final class CmListener implements AutoCloseable {
  final Connector.Binding binding;
  final Duration timeout;

  private final Engines engines;
  private final Address address;
  private boolean closed;

  CmListener(Engines engines, Address asked, Duration timeout, Connector.Binding binding) {
    this.engines = engines;
    this.timeout = timeout;
    this.binding = binding;
    int port = Address.of(asked.scheme(), binding.location()).port();
    this.address = new Address(asked.scheme(), asked.host(), port);
  }

  /** The address that was asked for, with the real port if that was 0. */
  public Address address() {
    return address;
  }

  /** Frees the address. Ids that were handed out live on. */
  @Override
  public void close() {
    engines.runUnlessClosed(
        () -> {
          if (!closed) {
            closed = true;
            binding.close();
          }
        });
  }

  @Override
  public String toString() {
    return "listener on " + address;
  }
}
