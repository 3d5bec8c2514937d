package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Connector;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An address that takes connection requests. Any thread may call. */
public final class CmListener implements AutoCloseable {
  final Connector.Binding binding;
  final Duration timeout;

  private final Engines engines;
  private final Address address;
  private final CompletableFuture<RdmaException> failure = new CompletableFuture<>();
  private boolean closed;

  CmListener(Engines engines, Address asked, Duration timeout, Connector.Binding binding) {
    this.engines = engines;
    this.timeout = timeout;
    this.binding = binding;
    int port = Address.of(asked.scheme(), binding.location()).port();
    this.address = new Address(asked.scheme(), asked.host(), port);
    binding.onFailure(this::fail);
  }

  /** The address that was asked for, with the real port if that was 0. */
  public Address address() {
    return address;
  }

  /**
   * Asks to be told if the listener loses its address: its device was removed, or its shm name was
   * deleted and another server has taken it. The handler is called once, on the thread of the
   * events, after the listener has closed itself, and also if that has happened already.
   */
  public void onFailure(Consumer<RdmaException> handler) {
    Objects.requireNonNull(handler, "handler");
    var _ = failure.thenAccept(cause -> engines.driver.execute(() -> handler.accept(cause)));
  }

  /**
   * Asks, on the thread of the events, which of this listener and its joiners takes each request.
   * If the chooser names none that is open, or throws, they take turns. Not for a joiner.
   *
   * @hidden
   */
  @SuppressWarnings("InvalidBlockTag")
  public void dealBy(Supplier<@Nullable CmListener> chooser) {
    engines.run(() -> binding.dealBy(() -> choose(chooser)));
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

  private Connector.@Nullable Binding choose(Supplier<@Nullable CmListener> chooser) {
    try {
      CmListener chosen = chooser.get();
      return chosen == null ? null : chosen.binding;
    } catch (RuntimeException | Error e) {
      engines.errors.report("Choosing who takes a connection failed", e);
      return null;
    }
  }

  private void fail(RdmaException cause) {
    closed = true;
    failure.complete(cause);
  }
}
