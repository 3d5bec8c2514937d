package io.rrdma.transport.tls;

import io.rrdma.transport.pem.PemContext;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The properties that make a {@link Tls}, for the builders of transports, servers and clients. */
public final class TlsSettings {
  private static final Setting<String> CERT = Setting.text("tlsCert", "");
  private static final Setting<String> KEY = Setting.text("tlsKey", "");
  private static final Setting<String> CA = Setting.text("tlsCa", "");
  private static final Setting<Boolean> JVM_DEFAULTS = Setting.flag("tlsJvmDefaults", false);
  private static final Setting<Boolean> CLIENT_AUTH = Setting.flag("tlsClientAuth", false);
  private static final Setting<String> SERVER_NAME = Setting.text("tlsServerName", "");
  private static final Setting<Boolean> ONE_SIDED = Setting.flag("tlsOneSided", false);

  public static final List<Setting<?>> ALL =
      List.of(CERT, KEY, CA, JVM_DEFAULTS, CLIENT_AUTH, SERVER_NAME, ONE_SIDED);

  private TlsSettings() {}

  /** A server's other settings, and then those of TLS that concern it. */
  public static List<Setting<?>> forServer(Setting<?>... others) {
    return join(others, SERVER_NAME);
  }

  public static List<Setting<?>> forClient(Setting<?>... others) {
    return join(others, CLIENT_AUTH);
  }

  /**
   * Puts the values on top of what an end has otherwise. A value can only add: it turns nothing
   * off.
   *
   * @throws IllegalArgumentException if the values contradict each other, or a file is of no use
   */
  public static Tls apply(Settings values, Tls base) {
    Tls tls = base;
    boolean hasFiles = Stream.of(CERT, KEY, CA).anyMatch(file -> !values.get(file).isEmpty());
    if (values.get(JVM_DEFAULTS)) {
      if (hasFiles) {
        throw new IllegalArgumentException(
            "tlsJvmDefaults is set beside tlsCert, tlsKey or tlsCa: use the JVM's stores or files");
      }
      requireNoWiderTrust(base, false, JVM_DEFAULTS.name());
      tls = base.withSource(JvmStores.load());
    } else if (hasFiles) {
      requireNoWiderTrust(base, base.files() != null || !values.get(CA).isEmpty(), CERT.name());
      boolean newCert = !values.get(CERT).isEmpty();
      tls =
          base.withSource(
              new PemContext(
                  path(values, CERT, base, PemContext::cert),
                  path(values, KEY, newCert ? Tls.NONE : base, PemContext::key),
                  path(values, CA, base, PemContext::ca)));
    }
    String name = values.get(SERVER_NAME);
    if (!tls.isEnabled() && (values.get(CLIENT_AUTH) || values.get(ONE_SIDED) || !name.isEmpty())) {
      throw new IllegalArgumentException(
          "tlsClientAuth, tlsServerName or tlsOneSided is set, but nothing turns TLS on: set"
              + " tlsCert, tlsCa or tlsJvmDefaults");
    }
    tls = values.get(CLIENT_AUTH) ? tls.withClientAuth(true) : tls;
    tls = values.get(ONE_SIDED) ? tls.withOneSided(true) : tls;
    return name.isEmpty() ? tls : tls.withServerName(name);
  }

  /**
   * Refuses the TLS properties of servers and clients where only a transport's are read, unless
   * that has some too. Both ends would work without it, so nothing else would show the mistake.
   */
  public static void refuseIgnored(Properties properties) {
    Set<String> keys = properties.stringPropertyNames();
    boolean secured = keys.stream().anyMatch(key -> key.matches("\\W*rrdma\\.transport\\.tls.*"));
    for (String key : keys) {
      if (!secured && key.matches("\\W*rrdma\\.(server|client)\\.tls.*")) {
        throw new IllegalArgumentException(
            key
                + " is set, but here only the keys under rrdma.transport. turn TLS on: set those too");
      }
    }
  }

  private static void requireNoWiderTrust(Tls base, boolean keepsOrNamesIt, String setting) {
    if (base.isEnabled() && !base.usesJvmStores() && !keepsOrNamesIt) {
      throw new IllegalArgumentException(
          setting
              + " would replace the TLS that this end was given, and trust the JVM's authorities"
              + " instead: leave it out, or name the authority with tlsCa");
    }
  }

  private static @Nullable Path path(
      Settings values,
      Setting<String> file,
      Tls base,
      Function<PemContext, @Nullable Path> inherited) {
    PemContext files = base.files();
    if (values.get(file).isEmpty()) {
      return files == null ? null : inherited.apply(files);
    }
    return Path.of(values.get(file));
  }

  private static List<Setting<?>> join(Setting<?>[] others, Setting<?> without) {
    return Stream.concat(Stream.of(others), ALL.stream().filter(one -> !one.equals(without)))
        .toList();
  }
}
