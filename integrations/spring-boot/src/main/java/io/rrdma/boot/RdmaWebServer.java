package io.rrdma.boot;

import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.reactor.RdmaLoopResources;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.boot.web.server.WebServer;
import org.springframework.boot.web.server.WebServerException;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.http.server.reactive.HttpHandler;

/**
 * The web server at {@code rrdma.webflux.address}. It comes from the factory of the application's
 * own web server, and so has the same handlers, TLS and limits. Any thread may call.
 */
public final class RdmaWebServer implements SmartLifecycle, DisposableBean {
  private static final Log LOG = LogFactory.getLog(RdmaWebServer.class);
  private static final String KEY = "rrdma.webflux.address";

  private final RdmaAddress address;
  private final RdmaLoopResources loops;
  private final ApplicationContext context;
  private volatile @Nullable WebServer server;
  private volatile boolean running;

  RdmaWebServer(String address, RdmaLoopResources loops, ApplicationContext context) {
    try {
      this.address = RdmaAddress.of(address);
    } catch (RdmaException e) {
      throw Misconfiguration.of(KEY, e);
    }
    this.loops = loops;
    this.context = context;
  }

  /**
   * Where it listens, with the real port.
   *
   * @throws IllegalStateException if it does not run
   */
  public String address() {
    WebServer started = server;
    if (started == null || !running) {
      throw new IllegalStateException("The web server at " + address + " does not run");
    }
    return address.toString().replaceFirst(":0$", ":" + started.getPort());
  }

  @Override
  public synchronized void start() {
    if (!(context instanceof WebServerApplicationContext)) {
      LOG.warn(KEY + " is set, but the application runs no web server"); // As under a mock.
      return;
    }
    stop(); // One whose requests have outlasted Spring's wait has yet to end.
    WebServer made = make();
    server = made;
    try {
      made.start();
    } catch (WebServerException e) {
      throw new Misconfiguration(
          "Cannot listen on %s. %s"
              .formatted(address, NestedExceptionUtils.getMostSpecificCause(e).getMessage()),
          "Check " + KEY + ", whose port must not be server.port",
          e);
    }
    running = true;
    LOG.info("WebFlux also listens on " + address());
  }

  @Override
  public void stop() {
    running = false;
    WebServer started = server;
    if (started != null) {
      started.stop();
    }
  }

  @Override
  public void stop(Runnable stopped) {
    running = false;
    WebServer started = server;
    if (started == null) {
      stopped.run();
      return;
    }
    started.shutDownGracefully(
        _ -> {
          started.stop();
          stopped.run();
        });
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE;
  }

  @Override
  public boolean isPauseable() {
    return false;
  }

  /** Ends the wait for requests that have outlasted Spring's. */
  @Override
  public void destroy() {
    stop();
  }

  /** The factory has made the application's own server by now, and is left as it was. */
  private WebServer make() {
    NettyReactiveWebServerFactory factory =
        context.getBeanProvider(NettyReactiveWebServerFactory.class).getIfUnique();
    if (factory == null) {
      throw new Misconfiguration(
          KEY + " is set, but the application's web server is not Reactor Netty",
          "Run it on spring-boot-starter-webflux, without a servlet container");
    }
    List<NettyServerCustomizer> own = List.copyOf(factory.getServerCustomizers());
    factory.addServerCustomizers(http -> http.bindAddress(() -> address).runOn(loops));
    factory.setResourceFactory(null);
    try {
      return factory.getWebServer(context.getBean(HttpHandler.class));
    } finally {
      factory.setServerCustomizers(own);
      context.getBeanProvider(ReactorResourceFactory.class).ifUnique(factory::setResourceFactory);
    }
  }
}
