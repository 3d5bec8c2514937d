package io.rrdma.reactor.settings;

import io.rrdma.reactor.bridge.NonBlockingThread;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.transport.tls.TlsSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The transport that a builder was given, or the settings for one of the endpoint's own. */
public final class TransportChoice {
  private final List<Properties> loaded = new ArrayList<>();
  private @Nullable Transport shared;
  private @Nullable Tls tls;

  public void share(Transport transport) {
    shared = Objects.requireNonNull(transport, "transport");
  }

  public void load(Properties properties) {
    Transport.builder().properties(properties); // Refuses a bad value now, and not at bind.
    Properties copy = new Properties();
    properties.stringPropertyNames().forEach(key -> copy.put(key, properties.getProperty(key)));
    copy.putAll(properties);
    loaded.add(copy);
  }

  public void secure(Tls wanted) {
    tls = Objects.requireNonNull(wanted, "tls");
  }

  /** The endpoint's properties, on top of the TLS that it was given or else of its transport's. */
  public Tls tls(Settings endpoint, Transport obtained) {
    try {
      return TlsSettings.apply(endpoint, tls == null ? obtained.tls() : tls);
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

  public Transport obtain(int maxConnections) {
    if (shared != null) {
      return shared;
    }
    AtomicBoolean threaded = new AtomicBoolean();
    TransportBuilder builder =
        Transport.builder()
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
