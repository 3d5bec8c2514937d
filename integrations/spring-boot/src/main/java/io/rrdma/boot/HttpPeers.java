package io.rrdma.boot;

import io.rrdma.cm.Address;
import io.rrdma.netty.RdmaAddress;
import io.rrdma.netty.reactor.RdmaLoopResources;
import io.rrdma.verbs.RdmaException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder;
import org.springframework.boot.http.client.reactive.ReactorClientHttpConnectorBuilder;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.reactive.ClientHttpConnector;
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

    boolean isTargetOf(HttpClientResponse redirect) {
      try {
        URI target = new URI(redirect.responseHeaders().get(HttpHeaders.LOCATION, ""));
        return target.getRawAuthority() == null || serves(target);
      } catch (URISyntaxException _) {
        return false;
      }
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
    return settings -> {
      ClientHttpConnector byTcp = usual.build(settings);
      List<ClientHttpConnector> toPeers =
          peers.stream().map(peer -> connectorTo(peer, base, settings)).toList();
      return (method, url, request) -> {
        for (int i = 0; i < toPeers.size(); i++) {
          if (peers.get(i).serves(url)) {
            return toPeers.get(i).connect(method, url, request);
          }
        }
        return byTcp.connect(method, url, request);
      };
    };
  }

  private ClientHttpConnector connectorTo(
      HttpPeer peer,
      ReactorClientHttpConnectorBuilder base,
      @Nullable HttpClientSettings settings) {
    return base.withHttpClientCustomizer(client -> aim(client.noProxy(), peer)).build(settings);
  }

  private HttpClient aim(HttpClient client, HttpPeer peer) {
    String scheme = peer.address.scheme();
    HttpClient onLoops = client.runOn(scheme.isEmpty() ? loops : loops.withEngine(scheme));
    var follows = client.configuration().followRedirectPredicate();
    if (follows != null) { // This client can reach no other server.
      onLoops =
          onLoops.followRedirect(
              (request, response) -> follows.test(request, response) && peer.isTargetOf(response),
              client.configuration().redirectRequestConsumer());
    }
    return peer.isShm()
        ? onLoops.resolver(RdmaLoopResources.resolverTo(RdmaAddress.of(peer.address.toString())))
        : onLoops;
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
