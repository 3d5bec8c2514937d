package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** One end of a connection, which a test drives from its own thread. */
class Probe implements ConnectionHandler {
  @SuppressWarnings("ArrayRecordComponent")
  record Message(int stream, byte[] bytes) {}

  final BlockingQueue<Message> messages = new LinkedBlockingQueue<>();
  final CompletableFuture<Connection> connected = new CompletableFuture<>();
  final CompletableFuture<Optional<RdmaException>> closed = new CompletableFuture<>();

  /** Callbacks that came twice, or after the last. */
  final AtomicInteger strays = new AtomicInteger();

  private final Queue<Supplier<OfferResult>> backlog = new ArrayDeque<>();
  private final Map<Long, CompletableFuture<Object>> tokens = new ConcurrentHashMap<>();

  static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }

  static <T> T get(CompletableFuture<T> future) {
    try {
      return future.get(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError(e);
    }
  }

  Connection connection() {
    return get(connected);
  }

  /** Makes a call on the loop. */
  <T> T call(Function<Connection, T> call) {
    Connection connection = connection();
    return get(
        CompletableFuture.supplyAsync(
            () -> call.apply(connection),
            task -> Await.until("the ring has room", () -> connection.execute(task))));
  }

  /** Offers on the loop, in order, and again after each back-pressure. */
  void submit(Function<Connection, OfferResult> offer) {
    Connection connection = connection();
    Runnable task =
        () -> {
          backlog.add(() -> offer.apply(connection));
          onWritable(connection);
        };
    Await.until("the ring has room", () -> connection.execute(task));
  }

  void send(int stream, byte[] bytes) {
    submit(connection -> offer(connection, stream, bytes));
  }

  /** Like {@link #send}, on the loop. */
  void enqueue(Connection connection, int stream, byte[] bytes) {
    backlog.add(() -> offer(connection, stream, bytes));
    onWritable(connection);
  }

  static OfferResult offer(Connection connection, int stream, byte[] bytes) {
    return connection.offer(stream, new UnsafeBuffer(bytes), 0, bytes.length);
  }

  Message receive() {
    try {
      Message message = messages.poll(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
      assertNotNull(message, () -> "no message came; closed: " + closed.getNow(null));
      return message;
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** The grant, the result or the failure that a token comes back with. */
  CompletableFuture<Object> token(long token) {
    return tokens.computeIfAbsent(token, _ -> new CompletableFuture<>());
  }

  long result(long token) {
    return (Long) get(token(token));
  }

  Grant grant(Region region, long offset, long length, Access access, long token) {
    assertEquals(OfferResult.ACCEPTED, call(c -> region.grant(c, offset, length, access, token)));
    return (Grant) get(token(token));
  }

  void assertClosedCleanly() {
    assertEquals(Optional.empty(), get(closed));
  }

  RdmaException failure() {
    return get(closed).orElseThrow(() -> new AssertionError("closed without an error"));
  }

  void assertFailed(RdmaException.Reason reason, String words) {
    assertEquals(reason, failure().reason(), failure().getMessage());
    assertTrue(failure().getMessage().contains(words), failure().getMessage());
  }

  @Override
  public void onConnected(Connection connection) {
    connected.complete(connection);
  }

  @Override
  public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    messages.add(new Message(stream, bytes));
    expect(!closed.isDone());
  }

  @Override
  public void onWritable(Connection connection) {
    while (!backlog.isEmpty() && backlog.element().get() != OfferResult.BACK_PRESSURED) {
      backlog.remove();
    }
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    expect(token(token).complete(grant) && !closed.isDone());
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    expect(token(token).complete(result) && !closed.isDone());
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    expect(token(token).completeExceptionally(cause) && !closed.isDone());
  }

  @Override
  public void onClosed(Connection connection, RdmaException cause) {
    expect(closed.complete(Optional.ofNullable(cause)));
    connected.completeExceptionally(cause != null ? cause : new IllegalStateException("closed"));
  }

  private void expect(boolean inOrder) {
    if (!inOrder) {
      strays.incrementAndGet();
    }
  }
}
