package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;

import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.testing.Await;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.OfferResult;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import reactor.core.publisher.Mono;

/** The other end of a test's own server or client, which speaks in frames written as hex. */
final class RawPeer implements ConnectionHandler {
  /** Version 1, 4096 open calls, no credentials. */
  static final String SETUP = "0a 43414c4c 0100 00100000";

  /** What a server of this release adds to its SETUP. */
  static final String OFFERING = "0100" + int64(CallTerms.SUPPORTED.features());

  @SuppressWarnings("ArrayRecordComponent")
  private record Frame(int stream, byte[] bytes) {}

  private final CompletableFuture<Connection> connection = new CompletableFuture<>();
  private final CompletableFuture<Optional<RdmaException>> closed = new CompletableFuture<>();
  private final Queue<String> received = new ConcurrentLinkedQueue<>();
  private final Queue<Frame> unsent = new ArrayDeque<>();

  static String id(Route<?, ?> route) {
    return int64(CallFrames.routeId(route.name()));
  }

  static String int64(long value) {
    return HexFormat.of().toHexDigits(Long.reverseBytes(value));
  }

  static String frame(int stream, String hex) {
    return stream + ":" + hex.replace(" ", "");
  }

  RawPeer send(int stream, String hex) {
    Frame frame = new Frame(stream, HexFormat.of().parseHex(hex.replace(" ", "")));
    Connection open = Mono.fromFuture(connection).block(PATIENCE);
    Await.until(
        "the loop takes a frame",
        () ->
            open.execute(
                () -> {
                  unsent.add(frame);
                  onWritable(open);
                }));
    return this;
  }

  /** The next frame, as {@link #frame} writes it. */
  String take() {
    Await.until("a frame arrives", () -> !received.isEmpty());
    return received.remove();
  }

  void close() {
    Connection open = connection.join();
    Await.until("the loop takes the close", () -> open.execute(open::close));
  }

  /** The cause, or null after a close in good order. */
  RdmaException awaitClosed() {
    return Mono.fromFuture(closed).block(PATIENCE).orElse(null);
  }

  @Override
  public void onConnected(Connection established) {
    connection.complete(established);
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    received.add(frame(stream, HexFormat.of().formatHex(bytes)));
  }

  @Override
  public void onWritable(Connection open) {
    for (Frame next = unsent.peek(); next != null; next = unsent.peek()) {
      if (open.offer(next.stream(), new UnsafeBuffer(next.bytes()), 0, next.bytes().length)
          != OfferResult.ACCEPTED) {
        return;
      }
      unsent.remove();
    }
  }

  @Override
  public void onClosed(Connection ended, RdmaException cause) {
    closed.complete(Optional.ofNullable(cause));
  }
}
