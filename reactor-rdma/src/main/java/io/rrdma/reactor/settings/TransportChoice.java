package io.rrdma.reactor.settings;

import io.rrdma.reactor.bridge.NonBlockingThread;
import io.rrdma.transport.LoopPool;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.transport.tls.TlsSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The transport that a builder was given, or the settings for one of the endpoint's own. That one
 * is on the JVM's loops unless it has settings, which belong to a whole loop.
 */
public final class TransportChoice {
  /** A byte-order mark or spaces may come first. */
  private static final Pattern KEY = Pattern.compile("\\W*rrdma\\.transport\\.");

  /** Made at its first use, and not by an initializer, since a JVM that lacks a flag throws. */
  private static final class JvmLoops {
    private static @Nullable LoopPool pool;

    static synchronized LoopPool get() {
      if (pool == null) {
        pool = LoopPool.of(Runtime.getRuntime().availableProcessors(), NonBlockingThread::ofLoop);
      }
      return pool;
    }
  }

  private final Settings endpoint;
  private final boolean serves;
  private final List<Properties> loaded = new ArrayList<>();
  private List<Transport> hosts = List.of();
  private @Nullable Transport shared;
  private @Nullable Tls tls;

  public TransportChoice(Settings endpoint, boolean serves) {
    this.endpoint = endpoint;
    this.serves = serves;
  }

  public void share(Transport transport) {
    shared = Objects.requireNonNull(transport, "transport");
    hosts = List.of();
  }

  public void visit(List<Transport> transports) {
    if (transports.isEmpty()) {
      throw new IllegalArgumentException("onLoopsOf needs at least one transport");
    }
    hosts = List.copyOf(transports);
    shared = null;
  }

  public void load(Properties properties) {
    Transport.builder().properties(properties); // Refuses a bad value now, and not at bind.
    Properties copy = new Properties();
    properties.stringPropertyNames().forEach(key -> copy.put(key, properties.getProperty(key)));
    copy.putAll(properties);
    if (copy.keySet().stream().anyMatch(key -> KEY.matcher(key.toString()).lookingAt())) {
      loaded.add(copy);
    }
  }

  public void secure(Tls wanted) {
    tls = Objects.requireNonNull(wanted, "tls");
  }

  /**
   * The endpoint's properties, on top of its transport's, on top of the TLS that it was given. The
   * transport's TLS properties count also if another has built it, or they would silently secure
   * nothing.
   */
  public Tls tls(Transport obtained) {
    try {
      Settings ofTransport = new Settings("rrdma.transport.", Transport.settings());
      loaded.forEach(ofTransport::load);
      return TlsSettings.apply(
          endpoint, TlsSettings.apply(ofTransport, tls == null ? obtained.tls() : tls));
    } catch (RuntimeException e) {
      if (isOwn()) {
        obtained.close();
      }
      throw e;
    }
  }

  public boolean isOwn() {
    return shared == null;
  }

  /** Whether its own transport is on the loops of others, which the application may poll. */
  public boolean isGuest() {
    return !hosts.isEmpty();
  }

  /** A server for a crowd gets a loop of its own, whose devices are set up for that. */
  public boolean sharesLoops() {
    Setting<Integer> limit = EndpointSettings.MAX_CONNECTIONS;
    boolean crowd = serves && endpoint.get(limit) > limit.defaultValue();
    return isGuest() || (isOwn() && loaded.isEmpty() && !crowd);
  }

  public Transport obtain(int maxConnections) {
    if (shared != null) {
      return shared;
    }
    if (isGuest()) {
      return Transport.onLoopsOf(hosts);
    }
    int loops = serves ? 1 : endpoint.get(EndpointSettings.LOOPS);
    if (sharesLoops()) {
      return JvmLoops.get().open(loops, maxConnections, serves);
    }
    AtomicBoolean threaded = new AtomicBoolean();
    TransportBuilder builder =
        Transport.builder()
            .loops(loops)
            .maxConnections(maxConnections)
            .threadFactory(
                task -> {
                  threaded.set(true);
                  return NonBlockingThread.ofLoop(task);
                });
    loaded.forEach(builder::properties);
    Transport own = builder.build();
    if (!threaded.get()) {
      own.close();
      throw new IllegalArgumentException(
          "rrdma.transport.threading is CALLER, but nobody would poll: build the transport"
              + " yourself, and pass it to transport()");
    }
    return own;
  }
}
