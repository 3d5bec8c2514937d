package io.rrdma.cli.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.OfferResult;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A client's connection, with calls that wait. Each throws once its time is over. */
final class Circuit implements ConnectionHandler, AutoCloseable {
  private static final Duration RETRY = Duration.ofMillis(200);

  /** Soft-iWARP overlooks a request that comes in the instant when its listener starts. */
  private static final List<RdmaException.Reason> NOT_YET =
      List.of(RdmaException.Reason.NO_LISTENER, RdmaException.Reason.TIMED_OUT);

  final Station station;
  final Connection connection;
  final int seat;

  /** Gets the messages that are no answer to an order. */
  ConnectionHandler echoes = (_, _, _, _, _) -> {};

  /** Operations that have completed. */
  long completed;

  private long result;
  private boolean connected;
  private boolean ended;
  private @Nullable RdmaException cause;
  private @Nullable String answer;
  private boolean refused;

  private Circuit(Station station, String address, int seat) {
    this.station = station;
    this.seat = seat;
    connection = station.transport().connect(address, this);
  }

  /** Connects, and tries again for as long as {@code wait} if nobody listens or answers. */
  static Circuit open(Station station, String address, int seat, Duration wait) {
    long startNs = System.nanoTime();
    while (true) {
      Circuit circuit = new Circuit(station, address, seat);
      try {
        circuit.await("a connection", () -> circuit.connected);
        return circuit;
      } catch (RdmaException e) {
        if (!NOT_YET.contains(e.reason()) || System.nanoTime() - startNs >= wait.toNanos()) {
          throw e;
        }
        station.pause(RETRY);
      }
    }
  }

  /** Why the connection or an operation has failed, if one has. */
  @Nullable RdmaException cause() {
    return cause;
  }

  /** Waits, and throws if the connection or an operation fails first. */
  void await(String what, BooleanSupplier done) {
    boolean[] reached = {false};
    var _ =
        station.within(
            station.timeout,
            () -> {
              reached[0] = done.getAsBoolean();
              return reached[0] || isOver();
            });
    if (!reached[0]) {
      throw failure(what);
    }
  }

  boolean isOver() {
    return ended || cause != null;
  }

  /** Why something did not come. */
  RuntimeException failure(String what) {
    if (cause != null) {
      return cause;
    }
    return new CommandFailure(
        ended
            ? "The other end closed the connection before " + what
            : "Waited %d ms for %s in vain".formatted(station.timeout.toMillis(), what));
  }

  void submit(Supplier<OfferResult> offer) {
    await("room to send", () -> offer.get() == OfferResult.ACCEPTED);
  }

  void send(int stream, byte[] bytes) {
    UnsafeBuffer buffer = new UnsafeBuffer(bytes);
    submit(() -> connection.offer(stream, buffer, 0, bytes.length));
  }

  /** Runs a one-sided operation, and returns its result. */
  long operate(Supplier<OfferResult> operation) {
    long before = completed;
    submit(operation);
    await("an operation's end", () -> completed > before);
    return result;
  }

  <T> T ask(Order order, Object body, Class<T> type) {
    return exchange(order.stream(), Order.encode(body), type);
  }

  void tell(Order order, Object body) {
    var _ = ask(order, body, JsonElement.class);
  }

  <T> T exchange(int stream, byte[] question, Class<T> type) {
    answer = null;
    send(stream, question);
    await("an answer", () -> answer != null);
    String text = String.valueOf(answer);
    Station.require(!refused, "The listener says: " + text);
    return Order.decode(text, type);
  }

  /** Closes in good order, or throws. */
  void finish() {
    connection.close();
    await("the connection's end", () -> ended && cause == null);
  }

  /** Closes in any state, and waits so that the connection's memory is free. */
  @Override
  public void close() {
    connection.close();
    var _ = station.within(station.timeout, () -> ended);
  }

  @Override
  public void onConnected(Connection opened) {
    connected = true;
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    if (stream == Order.ANSWER || stream == Order.REFUSAL) {
      refused = stream == Order.REFUSAL;
      answer = new String(Filling.copy(buffer, offset, length), UTF_8);
    } else if (stream > Order.REFUSAL) {
      from.abort(new RdmaException(RdmaException.Reason.PROTOCOL_VIOLATION, "An order came back"));
    } else {
      echoes.onMessage(from, stream, buffer, offset, length);
    }
  }

  @Override
  public void onCompletion(Connection from, long token, long value) {
    completed++;
    result = value;
  }

  @Override
  public void onFailure(Connection from, long token, RdmaException why) {
    cause = cause == null ? why : cause;
  }

  @Override
  public void onClosed(Connection from, @Nullable RdmaException why) {
    ended = true;
    cause = cause == null ? why : cause;
  }
}
