package io.rrdma.boot;

import io.rrdma.cm.Address;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.reactor.RdmaLoopResources;
import io.rrdma.verbs.RdmaException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder;
import org.springframework.boot.http.client.reactive.ReactorClientHttpConnectorBuilder;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpResponse;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;

/** The servers under {@code rrdma.webflux.peers}, and connectors that tell them from all others. */
final class HttpPeers {
  private static final String ANY_HOST = "0.0.0.0";

  /**
   * @param host as a URL has it
   */
  private record HttpPeer(Address address, String host) {
    boolean isShm() {
      return address.scheme().equals("shm");
    }

    boolean isAnyHost() {
      return !isShm() && host.equals(ANY_HOST);
    }

    boolean serves(URI url) {
      int port = url.getPort();
      if (port < 0) {
        port = "https".equalsIgnoreCase(url.getScheme()) ? 443 : 80;
      }
      return (isShm() ? url.getPort() < 0 : port == address.port())
          && (isAnyHost() || host.equalsIgnoreCase(url.getHost()));
    }
  }

  /** Sends a request by the connector of the first peer that serves it, or else by TCP. */
  private record Routing(
      List<HttpPeer> peers, List<ClientHttpConnector> toPeers, ClientHttpConnector byTcp)
      implements ClientHttpConnector {
    @Override
    public Mono<ClientHttpResponse> connect(
        HttpMethod method, URI url, Function<? super ClientHttpRequest, Mono<Void>> request) {
      for (int i = 0; i < peers.size(); i++) {
        if (peers.get(i).serves(url)) {
          return toPeers.get(i).connect(method, url, request);
        }
      }
      return byTcp.connect(method, url, request);
    }
  }

  private final List<HttpPeer> peers;
  private final RdmaLoopResources loops;

  HttpPeers(List<String> addresses, RdmaLoopResources loops) {
    this.loops = loops;
    peers =
        addresses.stream()
            .map(HttpPeers::parse)
            .sorted(Comparator.comparing(HttpPeer::isAnyHost))
            .toList();
  }

  /** A builder like this one, whose connectors reach the peers on their engines. */
  ClientHttpConnectorBuilder<ClientHttpConnector> addTo(ClientHttpConnectorBuilder<?> usual) {
    ReactorClientHttpConnectorBuilder base =
        usual instanceof ReactorClientHttpConnectorBuilder own
            ? own
            : ClientHttpConnectorBuilder.reactor();
    ClientHttpConnectorBuilder<?> byTcp =
        usual instanceof ReactorClientHttpConnectorBuilder own
            ? own.withHttpClientCustomizer(client -> followingOnly(client, this::isNoPeer))
            : usual;
    return settings ->
        new Routing(
            peers,
            peers.stream().map(peer -> connectorTo(peer, base, settings)).toList(),
            byTcp.build(settings));
  }

  /** Spring Boot gives such a bean to every {@code WebClient}, whose peers would then get TCP. */
  static void requireRouting(ClientHttpConnector bean, String name) {
    if (!(bean instanceof Routing)) {
      throw new Misconfiguration(
          "rrdma.webflux.peers is set, but the connector bean '" + name + "' knows only TCP",
          "Build it from the bean ClientHttpConnectorBuilder<?>, or declare such a builder instead");
    }
  }

  private ClientHttpConnector connectorTo(
      HttpPeer peer,
      ReactorClientHttpConnectorBuilder base,
      @Nullable HttpClientSettings settings) {
    return base.withHttpClientCustomizer(client -> aim(client.noProxy(), peer)).build(settings);
  }

  private HttpClient aim(HttpClient client, HttpPeer peer) {
    String scheme = peer.address.scheme();
    HttpClient onLoops =
        followingOnly(client, peer::serves)
            .runOn(scheme.isEmpty() ? loops : loops.withEngine(scheme));
    return peer.isShm()
        ? onLoops.resolver(RdmaLoopResources.resolverTo(RdmaAddress.of(peer.address.toString())))
        : onLoops;
  }

  private boolean isNoPeer(URI url) {
    return peers.stream().noneMatch(peer -> peer.serves(url));
  }

  /** A client follows a redirect by its own means, which must be those of the target. */
  private static HttpClient followingOnly(HttpClient client, Predicate<URI> reaches) {
    var follows = client.configuration().followRedirectPredicate();
    return follows == null
        ? client
        : client.followRedirect(
            (request, response) -> follows.test(request, response) && leadsTo(response, reaches),
            client.configuration().redirectRequestConsumer());
  }

  private static boolean leadsTo(HttpClientResponse redirect, Predicate<URI> reaches) {
    try {
      URI target = new URI(redirect.responseHeaders().get(HttpHeaders.LOCATION, ""));
      return target.getRawAuthority() == null || reaches.test(target);
    } catch (URISyntaxException _) {
      return false;
    }
  }

  private static HttpPeer parse(String text) {
    try {
      Address address = Address.parse(text.replace("*:", ANY_HOST + ":"));
      if (address.port() == 0 && !address.scheme().equals("shm")) {
        throw new Misconfiguration(
            "rrdma.webflux.peers has " + address, "Give it the port that the server listens on");
      }
      String host = address.host();
      return new HttpPeer(address, host.contains(":") ? "[" + host + "]" : host);
    } catch (RdmaException e) {
      throw Misconfiguration.of("rrdma.webflux.peers", e);
    }
  }
}
