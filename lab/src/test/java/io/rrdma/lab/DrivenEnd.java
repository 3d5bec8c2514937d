package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** One end of a transport's connection, which a test drives a step at a time. */
final class DrivenEnd implements ConnectionHandler {
  final CompletableFuture<Connection> connected = new CompletableFuture<>();
  final CompletableFuture<Optional<RdmaException>> closed = new CompletableFuture<>();
  private final Queue<byte[]> messages = new ConcurrentLinkedQueue<>();
  private volatile CompletableFuture<Object> outcome = new CompletableFuture<>();

  /** The client's end, and the server's. */
  static List<DrivenEnd> connect(Transport client, Transport server) {
    List<DrivenEnd> ends = List.of(new DrivenEnd(), new DrivenEnd());
    var listener = server.listen(Lab.ENGINE.newAddress(), ends.getLast());
    client.connect(listener.address().toString(), ends.getFirst());
    ends.forEach(end -> await(end.connected));
    return ends;
  }

  static <T> T await(CompletableFuture<T> future) {
    Await.until("the transport answers", future::isDone);
    if (future.isCompletedExceptionally() && future.exceptionNow() instanceof RuntimeException e) {
      throw e;
    }
    return future.join();
  }

  <T> T onLoop(Function<Connection, T> call) {
    Connection connection = await(connected);
    return await(
        CompletableFuture.supplyAsync(
            () -> call.apply(connection),
            task -> Await.until("the loop takes a task", () -> connection.execute(task))));
  }

  void send(byte[] bytes) {
    offer(c -> c.offer(1, new UnsafeBuffer(bytes), 0, bytes.length));
  }

  byte[] receive() {
    Await.until("a message comes", () -> !messages.isEmpty());
    return messages.remove();
  }

  /** Runs an operation that takes a token, and returns its grant or its result. */
  Object perform(Function<Connection, OfferResult> operation) {
    outcome = new CompletableFuture<>();
    offer(operation);
    return await(outcome);
  }

  void revoke(Grant grant) {
    perform(_ -> grant.revoke(0) ? OfferResult.ACCEPTED : OfferResult.CLOSED);
  }

  private void offer(Function<Connection, OfferResult> offer) {
    OfferResult[] result = {null};
    Await.until("there is room", () -> (result[0] = onLoop(offer)) != OfferResult.BACK_PRESSURED);
    assertEquals(OfferResult.ACCEPTED, result[0], () -> "closed: " + closed.getNow(null));
  }

  @Override
  public void onConnected(Connection connection) {
    connected.complete(connection);
  }

  @Override
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    messages.add(bytes);
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    outcome.complete(grant);
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    outcome.complete(result);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    outcome.completeExceptionally(cause);
  }

  @Override
  public void onClosed(Connection connection, RdmaException cause) {
    closed.complete(Optional.ofNullable(cause));
    connected.completeExceptionally(cause != null ? cause : new IllegalStateException("closed"));
  }
}
