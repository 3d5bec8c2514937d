package io.rrdma.transport.tls;

import io.rrdma.transport.pem.PemContext;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * How an end secures its connections with TLS 1.3. An end that has it talks to no peer that lacks
 * it. Immutable, and may be shared by any number of clients and servers.
 */
public final class Tls {
  /** No TLS. */
  public static final Tls NONE = new Tls(null, false, "", false);

  private final @Nullable Supplier<SSLContext> source;
  private final boolean clientAuth;
  private final String serverName;
  private final boolean oneSided;

  private Tls(
      @Nullable Supplier<SSLContext> source,
      boolean clientAuth,
      String serverName,
      boolean oneSided) {
    this.source = source;
    this.clientAuth = clientAuth;
    this.serverName = serverName;
    this.oneSided = oneSided;
  }

  public static Tls of(SSLContext context) {
    Objects.requireNonNull(context, "context");
    return of(() -> context);
  }

  /**
   * Asks for the context at each handshake, so a new one holds from the next connection on. The
   * supplier is called off the loops, by several threads at once, and may block.
   */
  public static Tls of(Supplier<SSLContext> contexts) {
    return NONE.withSource(Objects.requireNonNull(contexts, "contexts"));
  }

  /**
   * Reads PEM files now, and again at each handshake. While changed files make no sense, as in the
   * middle of an update, the last good ones stay in use and the log says so.
   *
   * @param cert this end's certificate and then its issuers', or null for a client that has none
   * @param key its private key, not encrypted, or null if that is in {@code cert}
   * @param ca the certificates that this end trusts, or null for those that the JVM trusts
   * @throws IllegalArgumentException if a file cannot be read, lacks what it should hold, or the
   *     key is not the certificate's
   */
  public static Tls pem(@Nullable Path cert, @Nullable Path key, @Nullable Path ca) {
    return of(new PemContext(cert, key, ca));
  }

  /** Whether a server admits only clients with a certificate that it trusts. The default is no. */
  public Tls withClientAuth(boolean required) {
    return derive(required, serverName, oneSided);
  }

  /**
   * The host name or IP address that a client demands of the server's certificate. By default it is
   * the address's host, and for {@code shm://name} that name.
   */
  public Tls withServerName(String name) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("The server's name is empty: give its certificate's");
    }
    return derive(clientAuth, name.strip(), oneSided);
  }

  /** Like {@link #withServerName}, unless a name is set already or this is {@link #NONE}. */
  public Tls withDefaultServerName(String name) {
    return isEnabled() && serverName.isEmpty() ? withServerName(name) : this;
  }

  /**
   * Whether this end allows grants and one-sided operations, whose bytes and keys bypass TLS. Both
   * ends must allow them. The default is no.
   */
  public Tls withOneSided(boolean allowed) {
    return derive(clientAuth, serverName, allowed);
  }

  /** False for {@link #NONE} alone. */
  public boolean isEnabled() {
    return source != null;
  }

  /** The context for a handshake that starts now. It may block. */
  public SSLContext context() {
    return Objects.requireNonNull(requireSource().get(), "The supplier gave no SSLContext");
  }

  public boolean clientAuth() {
    return clientAuth;
  }

  /** Empty unless one was set. */
  public String serverName() {
    return serverName;
  }

  public boolean oneSided() {
    return oneSided;
  }

  /**
   * Returns this if a server can work with it.
   *
   * @throws IllegalArgumentException if its PEM files lack what a server needs
   */
  public Tls checkForServer() {
    if (source instanceof PemContext files && files.cert() == null) {
      throw new IllegalArgumentException("A server with TLS needs a certificate: set tlsCert");
    }
    if (source instanceof PemContext files && clientAuth && files.ca() == null) {
      throw new IllegalArgumentException(
          "tlsClientAuth is set, but no tlsCa, so any public certificate would do: set tlsCa");
    }
    if (usesJvmStores() && clientAuth && JvmStores.trustPublicAuthorities()) {
      throw new IllegalArgumentException(
          "tlsClientAuth is set, but no javax.net.ssl.trustStore, so any public certificate would do: set one");
    }
    return this;
  }

  @Override
  public String toString() {
    return source == null ? "no TLS" : source instanceof PemContext ? "TLS, " + source : "TLS";
  }

  @Nullable PemContext files() {
    return source instanceof PemContext files ? files : null;
  }

  boolean usesJvmStores() {
    return source instanceof JvmStores;
  }

  Tls withSource(Supplier<SSLContext> contexts) {
    return new Tls(contexts, clientAuth, serverName, oneSided);
  }

  private Tls derive(boolean newClientAuth, String newServerName, boolean newOneSided) {
    return new Tls(requireSource(), newClientAuth, newServerName, newOneSided);
  }

  private Supplier<SSLContext> requireSource() {
    if (source == null) {
      throw new IllegalStateException("This is Tls.NONE: start from Tls.of or Tls.pem");
    }
    return source;
  }
}
