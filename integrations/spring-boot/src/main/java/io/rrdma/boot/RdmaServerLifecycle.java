package io.rrdma.boot;

import io.rrdma.boot.RdmaProperties.Endpoint;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.ServerBuilder;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.SmartLifecycle;

/**
 * The server at {@code rrdma.server.address}. It listens once all beans are ready, keeps the JVM
 * up, and drains before any bean is destroyed. Any thread may call.
 */
public final class RdmaServerLifecycle implements SmartLifecycle, DisposableBean {
  private static final Log LOG = LogFactory.getLog(RdmaServerLifecycle.class);

  /** That of a web server's graceful shutdown, so that the two drain side by side. */
  private static final int PHASE = SmartLifecycle.DEFAULT_PHASE - 1024;

  private final Endpoint endpoint;
  private final List<RdmaServerCustomizer> customizers;
  private final ApplicationEventPublisher events;
  private final List<Consumer<RdmaServer>> watchers = new CopyOnWriteArrayList<>();
  private volatile @Nullable RdmaServer server;
  private volatile @Nullable RuntimeException failure;
  private volatile boolean running;

  RdmaServerLifecycle(
      Endpoint endpoint, List<RdmaServerCustomizer> customizers, ApplicationEventPublisher events) {
    this.endpoint = endpoint;
    this.customizers = customizers;
    this.events = events;
  }

  /**
   * The server, for its address or its counters.
   *
   * @throws IllegalStateException if it has not started
   */
  public RdmaServer server() {
    RdmaServer started = server;
    if (started == null) {
      throw new IllegalStateException("The server starts only once all beans are ready");
    }
    return started;
  }

  @Override
  public synchronized void start() {
    if (running) {
      return;
    }
    RdmaServer bound = bind();
    server = bound;
    failure = null;
    running = true;
    Thread.ofPlatform().name("rrdma-server").daemon(false).start(() -> outlive(bound));
    watchers.forEach(watcher -> watcher.accept(bound));
    LOG.info("Reactor RDMA listens on " + bound.address());
  }

  @Override
  public void stop() {
    running = false;
    RdmaServer started = server;
    if (started != null) {
      started.drain().onErrorComplete().block();
    }
  }

  @Override
  public void stop(Runnable stopped) {
    running = false;
    LOG.info("Reactor RDMA lets the open calls finish");
    server().drain().onErrorComplete().subscribe(null, null, stopped);
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  /** A cached test context keeps its address, as it keeps its web server's. */
  @Override
  public boolean isPauseable() {
    return false;
  }

  /** Fails the calls that have outlasted Spring's wait for the drain. */
  @Override
  public void destroy() {
    RdmaServer started = server;
    if (started != null) {
      started.close();
    }
  }

  /** Why the server had to close itself, if it did. */
  @Nullable RuntimeException failure() {
    return failure;
  }

  /** Gives the watcher the server that runs now, and each that starts later. */
  synchronized void onStart(Consumer<RdmaServer> watcher) {
    watchers.add(watcher);
    if (running) {
      watcher.accept(server());
    }
  }

  private RdmaServer bind() {
    try {
      ServerBuilder builder = RdmaServer.builder();
      customizers.forEach(customizer -> customizer.customize(builder));
      return Objects.requireNonNull(builder.bind(endpoint.address()).block());
    } catch (RdmaException | IllegalArgumentException e) {
      throw Misconfiguration.of(endpoint.prefix(), e);
    }
  }

  /** The library's own threads are daemons. */
  private void outlive(RdmaServer bound) {
    try (bound) {
      bound.onClose().block();
    } catch (RuntimeException e) {
      failure = e;
      LOG.error("The server at " + bound.address() + " had to close", e);
      AvailabilityChangeEvent.publish(events, e, LivenessState.BROKEN);
    }
  }
}
