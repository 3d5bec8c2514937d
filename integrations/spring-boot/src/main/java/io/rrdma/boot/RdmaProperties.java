package io.rrdma.boot;

import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Setting;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.env.Environment;

/**
 * An application's properties under {@code rrdma.}, as the library's builders take them. Spring
 * finds each value, and the library's own tables say which there are and what they allow.
 */
final class RdmaProperties {
  /**
   * A server or a client.
   *
   * @param prefix where the application's properties for it are
   * @param settings by the library's keys
   */
  record Endpoint(String prefix, String address, String bundle, Properties settings) {}

  /**
   * HTTP on any engine.
   *
   * @param address where the application is served, or empty
   * @param peers the servers that a {@code WebClient} reaches so
   * @param transport the settings of the event loops' transports
   */
  record WebFlux(String address, List<String> peers, int loops, Properties transport) {
    boolean isOn() {
      return !address.isEmpty() || !peers.isEmpty();
    }
  }

  private static final Setting<Integer> EVENT_LOOPS =
      Setting.count("loops", Runtime.getRuntime().availableProcessors(), 1, 1024);
  private static final String ADDRESS = "address";
  private static final String BUNDLE = "ssl.bundle";

  final Endpoint server;
  final WebFlux webFlux;
  final Map<String, Endpoint> clients = new TreeMap<>();

  private final Binder binder;
  private final PropertyKeys keys;
  private final Map<String, List<String>> known = new LinkedHashMap<>();

  /** Refuses a key that means nothing, or a value that makes no sense. */
  RdmaProperties(Environment environment) {
    binder = Binder.get(environment);
    keys = new PropertyKeys(environment);
    Properties transport = new Properties();
    read("rrdma.transport", "rrdma.transport.", Transport.settings(), transport);

    Properties serving = copy(transport);
    String prefix = "rrdma.server";
    read(prefix, "rrdma.server.", RdmaServer.settings(), serving);
    server = new Endpoint(prefix, address(prefix), bundle(prefix, ""), serving);

    webFlux = readWebFlux(copy(transport));

    Properties calling = copy(transport);
    read("rrdma.client", "rrdma.client.", RdmaClient.settings(), calling);
    String bundle = bundle("rrdma.client", "");
    // A variable's name has lost its dashes, so it makes a client only if it belongs to no other.
    keys.clientNames(false).forEach(name -> readClient(name, copy(calling), bundle));
    keys.clientNames(true).stream()
        .filter(name -> !isClient(name))
        .forEach(name -> readClient(name, copy(calling), bundle));

    keys.requireAllRead(known);
    for (Endpoint client : clients.values()) {
      if (client.address.isBlank()) {
        throw new Misconfiguration(
            client.prefix + ".address is not set", "Give it one such as host:port or shm://name");
      }
    }
  }

  private WebFlux readWebFlux(Properties transport) {
    String prefix = "rrdma.webflux";
    String address = address(prefix).strip();
    List<String> peers =
        binder.bind(declare(prefix, "peers"), Bindable.listOf(String.class)).orElseGet(List::of);
    Properties own = new Properties();
    read(prefix, "", List.of(EVENT_LOOPS), own);
    String loops = own.getProperty(EVENT_LOOPS.name(), EVENT_LOOPS.defaultValue().toString());
    // Each event loop polls one transport by itself.
    transport.remove("rrdma.transport.loops");
    transport.remove("rrdma.transport.threading");
    return new WebFlux(
        address,
        peers.stream().filter(peer -> !peer.isBlank()).toList(),
        EVENT_LOOPS.parser().apply(loops),
        transport);
  }

  /** Whether there is a client of that name, with or without dashes. */
  private boolean isClient(String name) {
    var wanted = ConfigurationPropertyName.adapt(name, '.');
    return clients.keySet().stream()
        .anyMatch(own -> ConfigurationPropertyName.adapt(own, '.').equals(wanted));
  }

  private void readClient(String name, Properties settings, String usualBundle) {
    String prefix = ConfigurationPropertyName.adapt("rrdma.clients." + name, '.').toString();
    read(prefix, "rrdma.client.", RdmaClient.settings(), settings);
    clients.put(name, new Endpoint(prefix, address(prefix), bundle(prefix, usualBundle), settings));
  }

  private void read(String prefix, String libraryPrefix, List<Setting<?>> table, Properties into) {
    for (Setting<?> setting : table) {
      String key = declare(prefix, DataObjectPropertyName.toDashedForm(setting.name()));
      binder
          .bind(key, String.class)
          .ifBound(text -> into.put(libraryPrefix + setting.name(), checked(key, text, setting)));
    }
  }

  private String address(String prefix) {
    return binder
        .bind(declare(prefix, ADDRESS), Bindable.listOf(String.class))
        .map(all -> String.join(",", all))
        .orElseGet(() -> "");
  }

  private String bundle(String prefix, String otherwise) {
    return binder.bind(declare(prefix, BUNDLE), String.class).orElseGet(() -> otherwise).strip();
  }

  private String declare(String prefix, String name) {
    String key = prefix + "." + name;
    known.computeIfAbsent(prefix, _ -> new ArrayList<>()).add(name);
    keys.markRead(key);
    return key;
  }

  /** The library would refuse a bad value too, but under its own key. */
  private static <T> String checked(String key, String given, Setting<T> setting) {
    String text = Objects.requireNonNullElse(inSpringsWords(given.strip(), setting), given.strip());
    Exception cause = null;
    try {
      if (setting.check().test(setting.parser().apply(text))) {
        return text;
      }
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      cause = e;
    }
    throw new Misconfiguration(key + " is '" + given + "'", "Make it " + setting.allowed(), cause);
  }

  /** Spring has more ways to write a time or a flag, such as {@code 1d} or bare milliseconds. */
  private static @Nullable String inSpringsWords(String text, Setting<?> setting) {
    if (setting.type() != Duration.class && setting.type() != Boolean.class) {
      return null;
    }
    try {
      Object value = ApplicationConversionService.getSharedInstance().convert(text, setting.type());
      return value == null ? null : value.toString();
    } catch (ConversionException _) {
      return null;
    }
  }

  private static Properties copy(Properties properties) {
    return (Properties) properties.clone();
  }
}
