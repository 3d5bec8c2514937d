package io.rrdma.transport.group;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Listener;
import io.rrdma.transport.choice.BareAddress;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.connection.LoopConnection;
import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.ErrorLog;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A listener, which has a share of its address on each loop. */
final class Acceptor implements Listener {

  private static final ErrorLog ERRORS = new ErrorLog(Listener.class);

  /** What becomes of the requests that pass the listener's checks. */
  interface Reception {
    void onRequest(Acceptor listener, Berth berth, CmEvent.ConnectRequest request);

    void onFailed(Listener listener, RdmaException cause);
  }

  /** Accepts each request on the loop that it comes to. */
  record Direct(ConnectionHandler handler) implements Reception {
    @Override
    public void onRequest(Acceptor listener, Berth berth, CmEvent.ConnectRequest request) {
      LoopConnection.accept(berth.home, listener.tls, handler, request, listener.id, listener.bare);
    }

    @Override
    public void onFailed(Listener listener, RdmaException cause) {
      handler.onListenerFailed(listener, cause);
    }
  }

  private record Share(Berth berth, CmListener listener) {}

  /** Tells this server from another that has the same port number on another host or engine. */
  final UUID id = UUID.randomUUID();

  private final Berth first;
  private final TransportSettings settings;
  private final Set<Berth> berths;
  private final Supplier<@Nullable Loop> chooser;
  final Tls tls;
  private final Reception reception;
  private final List<Share> shares = new CopyOnWriteArrayList<>();

  /** A client that asks before every engine is bound waits, or it would settle for a slower one. */
  private final CompletableFuture<Directions> directions = new CompletableFuture<>();

  private final AtomicBoolean failed = new AtomicBoolean();
  volatile boolean bare;
  private volatile boolean closed;

  Acceptor(
      Berth first,
      Set<Berth> berths,
      Tls tls,
      Reception reception,
      Supplier<@Nullable Loop> chooser) {
    this.first = first;
    this.chooser = chooser;
    settings = first.home.commons().settings();
    this.berths = new CopyOnWriteArraySet<>(berths);
    this.tls = tls;
    this.reception = reception;
  }

  /** Binds an address; a bare one on every engine that can have it. */
  void listen(Address address) {
    bare = address.scheme().isEmpty();
    Address bound = bind(bare ? BareAddress.on(BareAddress.IWARP, address) : address);
    try {
      directions.complete(
          bare
              ? new BareAddress(this::bind, settings.requireRdma).listenBeside(bound, id)
              : new Directions(
                  id, false, bound.scheme().equals(BareAddress.RDMA) ? bound.port() : 0));
    } catch (RuntimeException e) {
      close();
      directions.completeExceptionally(e);
      throw e;
    }
  }

  /** Binds an address on one loop, and has the others join it. */
  private Address bind(Address asked) {
    InetAddress only = settings.source.narrow(asked);
    Address address =
        only == null ? asked : BareAddress.of(asked.scheme(), only.getHostAddress(), asked.port());
    CmListener bound =
        first.threads.call(
            first.manager.prepareToListen(address, settings.listenOptions(), requests(first)));
    Map<Loop, CmListener> byLoop = new ConcurrentHashMap<>(Map.of(first.loop, bound));
    add(first, bound);
    on(first, () -> bound.dealBy(() -> choose(byLoop)));
    for (Berth other : berths) {
      if (!other.equals(first)) {
        on(other, () -> join(other, bound, byLoop));
      }
    }
    return bound.address();
  }

  @Override
  public Address address() {
    Address bound = shares.getFirst().listener.address();
    return bare ? BareAddress.on("", bound) : bound;
  }

  @Override
  public void close() {
    closed = true;
    for (Share share : shares) {
      on(
          share.berth,
          () -> {
            share.listener.close();
            share.berth.listeners.remove(share.listener);
          });
    }
  }

  /**
   * Gives a further loop a share of one engine, for requests that are passed to it. On that loop.
   */
  CmListener share(Berth berth, String scheme, Consumer<CmEvent> requests) {
    CmListener bound =
        shares.stream()
            .map(Share::listener)
            .filter(listener -> listener.address().scheme().equals(scheme))
            .findFirst()
            .orElseThrow();
    berths.add(berth);
    CmListener joined = berth.manager.join(bound, requests);
    add(berth, joined);
    if (closed) {
      close();
    }
    return joined;
  }

  /** Closes a listener that can take no more connections, and tells its handler. On a loop. */
  void fail(RdmaException cause) {
    if (!failed.getAndSet(true)) {
      try {
        close();
        reception.onFailed(this, cause);
      } catch (Throwable e) {
        ERRORS.report("Closing a failed listener threw", e);
      }
    }
  }

  @Override
  public String toString() {
    return "listener on " + address();
  }

  private void join(Berth berth, CmListener bound, Map<Loop, CmListener> byLoop) {
    try {
      CmListener joined = berth.manager.join(bound, requests(berth));
      byLoop.put(berth.loop, joined);
      add(berth, joined);
    } catch (RuntimeException e) {
      ERRORS.report("A loop cannot share a listener, and gets none of its connections", e);
    }
  }

  private @Nullable CmListener choose(Map<Loop, CmListener> byLoop) {
    Loop loop = chooser.get();
    return loop == null ? null : byLoop.get(loop);
  }

  private void add(Berth berth, CmListener listener) {
    shares.add(new Share(berth, listener));
    berth.listeners.put(listener, this);
    listener.onFailure(
        cause -> {
          // A bare address goes on with its other engines, as if it had never had this one.
          if (!bare || settings.requireRdma) {
            fail(cause);
          }
        });
  }

  /** Makes a call to a loop's manager. One loop never waits for another. */
  private void on(Berth berth, Runnable call) {
    if (!berth.loop.inLoop() && berths.stream().anyMatch(known -> known.loop.inLoop())) {
      berth.loop.execute(call);
    } else {
      berth.threads.call(
          () -> {
            call.run();
            return true;
          });
    }
  }

  private Consumer<CmEvent> requests(Berth berth) {
    return event -> {
      if (event instanceof CmEvent.ConnectRequest request) {
        onRequest(berth, request);
      }
    };
  }

  private void onRequest(Berth berth, CmEvent.ConnectRequest request) {
    CmId asking = request.id();
    if (Directions.isQuestion(request.parameters().privateData())) {
      var _ =
          directions.whenCompleteAsync(
              (known, _) -> asking.reject(known == null ? new byte[0] : known.encode()),
              berth.loop.driver());
      return;
    }
    RdmaException refusal = refusal(asking);
    if (refusal == null) {
      reception.onRequest(this, berth, request);
    } else {
      berth.reject(asking, refusal);
    }
  }

  private @Nullable RdmaException refusal(CmId asking) {
    Address peer = asking.remoteAddress();
    if (bare && settings.requireRdma && !peer.scheme().equals(BareAddress.RDMA)) {
      return new RdmaException(
          RdmaException.Reason.REJECTED,
          "The server has requireRdma set: connect from a host whose RDMA device reaches it");
    }
    return settings.source.refusal(peer, asking.device().name());
  }
}
