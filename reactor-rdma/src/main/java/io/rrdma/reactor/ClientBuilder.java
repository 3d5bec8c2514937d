package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.frame.Setup;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.reactor.settings.TransportChoice;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Quantities;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.reactivestreams.Publisher;

/**
 * The settings of an {@link RdmaClient}. A value that makes no sense is refused with an {@link
 * IllegalArgumentException} that names the setting.
 */
public final class ClientBuilder {
  final Settings settings = new Settings(EndpointSettings.CLIENT_PREFIX, EndpointSettings.CLIENT);
  final Routes routes = new Routes();
  final TransportChoice transport = new TransportChoice(settings, false);
  final List<ClientInterceptor> interceptors = new ArrayList<>();
  CallTerms terms = CallTerms.SUPPORTED;

  ClientBuilder() {}

  /** Adds handlers that the server can call over the client's connection. */
  public ClientBuilder routes(Routes more) {
    routes.addAll(more);
    return this;
  }

  /** Wraps every call. The first interceptor is the outermost. */
  public ClientBuilder intercept(ClientInterceptor interceptor) {
    interceptors.add(Objects.requireNonNull(interceptor, "interceptor"));
    return this;
  }

  /**
   * Up to 16 KiB of text for the server's admission hook. It is sent only with TLS or on shm,
   * unless {@link #clearTextCredentials} is set.
   */
  public ClientBuilder credentials(String credentials) {
    return set(EndpointSettings.CREDENTIALS, credentials);
  }

  /** Whether credentials may cross a network without TLS. The default is no. */
  public ClientBuilder clearTextCredentials(boolean allowed) {
    return set(EndpointSettings.CLEAR_TEXT_CREDENTIALS, allowed);
  }

  /** The timeout of calls that are given none. The default, 0, is no timeout. */
  public ClientBuilder callTimeout(Duration timeout) {
    return set(EndpointSettings.CALL_TIMEOUT, timeout);
  }

  /** How long a call waits for the first connection. The default, 0, tries each address once. */
  public ClientBuilder connectWait(Duration wait) {
    return set(EndpointSettings.CONNECT_WAIT, wait);
  }

  /** How long a call waits for a connection after one has ended. The default is 10 seconds. */
  public ClientBuilder reconnectWait(Duration wait) {
    return set(EndpointSettings.RECONNECT_WAIT, wait);
  }

  /**
   * The most calls that wait for a connection on each loop. The default is 65536, or on a small
   * heap one for each 4 KiB.
   */
  public ClientBuilder maxWaitingCalls(int count) {
    return set(EndpointSettings.MAX_WAITING_CALLS, count);
  }

  /** The first pause between rounds of attempts, which then doubles. The default is 20 ms. */
  public ClientBuilder minBackoff(Duration pause) {
    return set(EndpointSettings.MIN_BACKOFF, pause);
  }

  /** The longest pause between rounds of attempts. The default is 2 seconds. */
  public ClientBuilder maxBackoff(Duration pause) {
    return set(EndpointSettings.MAX_BACKOFF, pause);
  }

  /**
   * Whether the client keeps a connection to every address, and to every IP address of each name,
   * and spreads its calls over them. The default is no: it uses one address at a time.
   */
  public ClientBuilder balance(boolean balance) {
    return set(EndpointSettings.BALANCE, balance);
  }

  /** How often a client that balances looks its names up again. The default is 5 seconds. */
  public ClientBuilder lookUpInterval(Duration interval) {
    return set(EndpointSettings.LOOK_UP_INTERVAL, interval);
  }

  /**
   * How many loops share the client's calls, each with connections of its own, as far as there are
   * so many. With more than one, calls may start in any order. The default is 1.
   */
  public ClientBuilder loops(int count) {
    return set(EndpointSettings.LOOPS, count);
  }

  /** The most calls that the server may have open to this client. The default is 4096. */
  public ClientBuilder maxOpenCallsPerPeer(int count) {
    return set(EndpointSettings.MAX_OPEN_CALLS_PER_PEER, count);
  }

  /**
   * The heap for messages that the server has not taken, besides one large one, and as much again
   * for the requests of its open calls. The default is a sixteenth of the heap.
   */
  public ClientBuilder maxBufferedBytesPerPeer(long bytes) {
    return set(EndpointSettings.MAX_BUFFERED_BYTES_PER_PEER, bytes);
  }

  /**
   * How long a call without a deadline waits for a place among the server's open calls, if none
   * comes free. The default is 30 seconds. With 0 no call waits.
   */
  public ClientBuilder queueWait(Duration wait) {
    return set(EndpointSettings.QUEUE_WAIT, wait);
  }

  /** How long a server may take to admit the client. The default is 10 seconds. */
  public ClientBuilder setupTimeout(Duration timeout) {
    return set(EndpointSettings.SETUP_TIMEOUT, timeout);
  }

  /** How long a drain waits for open calls. The default is 30 seconds. */
  public ClientBuilder drainTimeout(Duration timeout) {
    return set(EndpointSettings.DRAIN_TIMEOUT, timeout);
  }

  /**
   * Secures the client's connections. The default is its transport's TLS, which by default is none.
   * The properties whose names start with {@code tls}, such as {@code rrdma.client.tlsCa}, apply on
   * top.
   */
  public ClientBuilder tls(Tls tls) {
    transport.secure(tls);
    return this;
  }

  /**
   * Runs on this transport, and leaves it open. By default the client has one of its own, on loops
   * that it may share with the JVM's other servers and clients. Build it with {@link
   * RdmaFlux#transportBuilder}, so that {@code block()} on a loop throws.
   */
  public ClientBuilder transport(Transport shared) {
    transport.share(shared);
    return this;
  }

  /**
   * Runs on every loop of these transports, with connections of its own on each. A call that starts
   * on one of them stays there, and so does its reply. Calls from other threads share as many as
   * {@link #loops} says. The client has their transport settings. Drain it before they close, which
   * fails its open calls. Its own {@code close()} does not wait.
   */
  public ClientBuilder onLoopsOf(List<Transport> hosts) {
    transport.visit(hosts);
    return this;
  }

  /**
   * Takes each key that is {@code rrdma.client.} and the name of a setting above, and for the
   * client's own transport each key under {@code rrdma.transport.}. With any of those it has loops
   * of its own. Other keys are ignored.
   */
  public ClientBuilder properties(Properties properties) {
    settings.load(properties);
    transport.load(properties);
    return this;
  }

  /**
   * Makes a client, which does not connect yet. Unless it is to {@link #balance}, it tries the
   * addresses in order, and after a loss goes on with the next. One text may hold several, with
   * commas between them.
   *
   * @throws RdmaException if an address is malformed, or the JVM lacks a flag
   */
  public RdmaClient to(String... addresses) {
    List<Address> parsed =
        Arrays.stream(addresses)
            .flatMap(text -> Arrays.stream(text.split(",")))
            .filter(text -> !text.isBlank())
            .map(Address::parse)
            .toList();
    if (parsed.isEmpty()) {
      throw new RdmaException(
          RdmaException.Reason.BAD_ADDRESS,
          "A client needs an address, such as shm://name or host:port");
    }
    checkTogether();
    return Wiring.client(this, parsed);
  }

  /**
   * Makes a client that {@linkplain #balance balances} over the latest list of a discovery service.
   * It subscribes now, on this thread, and cancels when it closes. Calls that are open at a replica
   * which has left the list finish there. If the source fails, completes or lists nothing, the last
   * list stands; after a failure the client subscribes again. Malformed addresses are logged and
   * left out.
   */
  public RdmaClient to(Publisher<? extends Collection<String>> addresses) {
    Objects.requireNonNull(addresses, "addresses");
    checkTogether();
    return Wiring.client(this, addresses);
  }

  private void checkTogether() {
    Duration min = settings.get(EndpointSettings.MIN_BACKOFF);
    Duration max = settings.get(EndpointSettings.MAX_BACKOFF);
    if (min.compareTo(max) > 0) {
      throw new IllegalArgumentException(
          "rrdma.client.minBackoff is %s, but must not be more than maxBackoff, which is %s"
              .formatted(Quantities.format(min), Quantities.format(max)));
    }
    // Checked here, because a setting's own refusal would print the secret.
    int bytes = settings.get(EndpointSettings.CREDENTIALS).getBytes(StandardCharsets.UTF_8).length;
    if (bytes > Setup.MAX_CREDENTIALS_BYTES) {
      throw new IllegalArgumentException(
          "rrdma.client.credentials has %d bytes, but may have at most %d"
              .formatted(bytes, Setup.MAX_CREDENTIALS_BYTES));
    }
  }

  private <T> ClientBuilder set(Setting<T> setting, T value) {
    settings.set(setting, value);
    return this;
  }
}
