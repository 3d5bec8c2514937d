package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.CallCounter;
import io.rrdma.reactor.ConnectionState;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.CallTable;
import io.rrdma.reactor.call.Requester;
import io.rrdma.reactor.session.SessionGroup;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.Collection;
import java.util.List;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** A client as applications see it. Its {@link Lanes} keep the connections. */
public final class ClientEndpoint extends Requester implements RdmaClient {
  private record PeerWaiter(MonoSink<Peer> sink, CallErrors errors) implements Waiter {
    @Override
    public void onSession(CallTable calls) {
      sink.success(calls.peer());
    }

    @Override
    public void onFailure(RdmaException cause) {
      sink.error(errors.local(false, cause));
    }
  }

  private final Lanes lanes;
  private final CallErrors errors;

  private ClientEndpoint(Lanes lanes, CallScope scope) {
    super(lanes.target(), scope);
    this.lanes = lanes;
    errors = scope.errors();
  }

  public static RdmaClient to(List<Address> addresses, SessionGroup.Plan plan) {
    boolean balances = plan.settings().get(EndpointSettings.BALANCE);
    return new ClientEndpoint(new Lanes(new Discovery(addresses), balances, plan), plan.scope());
  }

  public static RdmaClient following(
      Publisher<? extends Collection<String>> source, SessionGroup.Plan plan) {
    Discovery discovery = new Discovery(List.of());
    RdmaClient client = new ClientEndpoint(new Lanes(discovery, true, plan), plan.scope());
    discovery.follow(source, plan.settings(), plan.scope().errors());
    return client;
  }

  @Override
  public Mono<Peer> connect() {
    return lanes.all.size() == 1
        ? connect(lanes.all.getFirst().lobby)
        : Flux.fromIterable(lanes.all).flatMap(lane -> connect(lane.lobby)).last();
  }

  @Override
  public Flux<ConnectionState> states() {
    return lanes.states();
  }

  @Override
  public Transport transport() {
    return lanes.transport();
  }

  @Override
  public long count(CallCounter counter) {
    return lanes.count(counter);
  }

  @Override
  public String dump() {
    return lanes.dump();
  }

  @Override
  public Mono<Void> drain() {
    return lanes.drain();
  }

  @Override
  public Mono<Void> onClose() {
    return lanes.onClose();
  }

  @Override
  public void close() {
    lanes.close();
  }

  @Override
  public String toString() {
    return lanes.toString();
  }

  private Mono<Peer> connect(Lobby lobby) {
    return Mono.create(
        sink -> {
          Waiter waiter = new PeerWaiter(sink, errors);
          RdmaException refusal = lobby.submit(() -> lobby.dispatch(waiter));
          if (refusal == null) {
            sink.onCancel(() -> lobby.loop().execute(() -> lobby.forget(waiter)));
          } else {
            waiter.onFailure(refusal);
          }
        });
  }
}
