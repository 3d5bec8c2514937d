package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.session.SessionGroup;
import io.rrdma.transport.Transport;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A client as applications see it. Its {@link Dialer} keeps the connection. */
public final class ClientEndpoint extends Requester implements RdmaClient {
  private final Dialer dialer;

  private ClientEndpoint(Dialer dialer, CallScope scope) {
    super(dialer.target(), scope);
    this.dialer = dialer;
  }

  public static RdmaClient to(List<Address> addresses, SessionGroup.Plan plan) {
    return new ClientEndpoint(new Dialer(addresses, plan), plan.scope());
  }

  @Override
  public Mono<Peer> connect() {
    return dialer.connect();
  }

  @Override
  public Flux<ConnectionState> states() {
    return dialer.states();
  }

  @Override
  public Transport transport() {
    return dialer.transport();
  }

  @Override
  public long count(CallCounter counter) {
    return dialer.count(counter);
  }

  @Override
  public String dump() {
    return dialer.dump();
  }

  @Override
  public Mono<Void> drain() {
    return dialer.drain();
  }

  @Override
  public Mono<Void> onClose() {
    return dialer.onClose();
  }

  @Override
  public void close() {
    dialer.close();
  }

  @Override
  public String toString() {
    return dialer.toString();
  }
}
