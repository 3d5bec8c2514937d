package io.rrdma.verbs.iwarp;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** The engine on a thread of its own. It accepts every request whose private data is not "no". */
final class Node implements AutoCloseable {
  static final Handshake TERMS = new Handshake(new byte[] {7, 8}, 2, 2, 0, 0);

  final IwarpConnector connector;
  final Memory memory;

  private final DriverThread thread = new DriverThread("iwarp-test");
  private final Queue<End> accepted = new ConcurrentLinkedQueue<>();

  Node() {
    this(MpaAcceptor.Limits.DEFAULTS);
  }

  Node(MpaAcceptor.Limits limits) {
    connector = call(() -> new IwarpConnector(thread.driver(), EngineOptions.DEFAULTS, limits));
    memory = new Memory(connector.host.device);
  }

  static InetSocketAddress addressOf(Connector.Binding binding) {
    return ((Location.Socket) binding.location()).address();
  }

  Connector.Binding listen() {
    return listen(Traffic.DEFAULTS);
  }

  Connector.Binding listen(Traffic traffic) {
    Location any = new Location.Socket(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    return call(() -> connector.listen(any, traffic, this::answer));
  }

  Connector.Binding join(Connector.Binding other) {
    return call(() -> connector.join(other, this::answer));
  }

  End connect(InetSocketAddress address) {
    End end = new End();
    return call(
        () ->
            end.adopt(
                connector.resolve(new Location.Socket(address), null, Traffic.DEFAULTS, end)));
  }

  End nextAccepted() {
    Await.until("a request is accepted", () -> !accepted.isEmpty());
    return accepted.remove();
  }

  long errorsCounted() {
    return connector.host.errors.total();
  }

  <T> T call(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, thread.driver()).join();
  }

  void run(Runnable action) {
    CompletableFuture.runAsync(action, thread.driver()).join();
  }

  @Override
  public void close() {
    run(connector::close);
    thread.close();
  }

  private void answer(Connector.Request request) {
    Handshake asked = request.handshake();
    if (asked.privateData().length == 2 && asked.privateData()[0] == 'n') {
      request.endpoint().reject(new byte[] {9});
      request.endpoint().close();
      return;
    }
    End end = new End().adopt(request.endpoint());
    end.asked = asked;
    end.endpoint.observe(end);
    end.endpoint.accept(TERMS);
    accepted.add(end);
  }

  /** One connection, with one receive of 64 bytes posted. */
  final class End implements Endpoint.Events {
    final CompletableFuture<Handshake> established = new CompletableFuture<>();
    final CompletableFuture<Optional<RdmaException>> ended = new CompletableFuture<>();
    final CompletionQueue completions = connector.host.device.createCompletionQueue(16, () -> {});
    Handshake asked;
    Endpoint endpoint;
    QueuePair queuePair;

    Completion completion() {
      List<Completion> seen = new ArrayList<>();
      Await.until("a request completes", () -> completions.poll(c -> seen.add(c.copy()), 1) == 1);
      return seen.getFirst();
    }

    RdmaException.Reason reason() {
      return ended.join().orElseThrow().reason();
    }

    private End adopt(Endpoint own) {
      endpoint = own;
      queuePair = own.createQueuePair(memory.domain, QueuePairConfig.of(completions, 8, 1));
      queuePair.post(new ReceiveRequest().receive(1).segment(memory.receives, 0, 64));
      return this;
    }

    @Override
    public void onResolved() {
      endpoint.connect(TERMS);
    }

    @Override
    public void onEstablished(Handshake handshake) {
      established.complete(handshake);
    }

    @Override
    public void onRejected(byte[] privateData) {
      onFailed(new RdmaException(RdmaException.Reason.REJECTED, "rejected"));
    }

    @Override
    public void onFailed(RdmaException cause) {
      established.completeExceptionally(cause);
      ended.complete(Optional.of(cause));
    }

    @Override
    public void onDisconnected(RdmaException cause) {
      established.completeExceptionally(new IllegalStateException("disconnected", cause));
      ended.complete(Optional.ofNullable(cause));
    }
  }
}
