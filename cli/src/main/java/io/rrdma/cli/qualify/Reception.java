package io.rrdma.cli.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Listener;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** The listener's handler. It answers messages at once, and queues orders, since some block. */
final class Reception implements ConnectionHandler {
  private static final int LONGEST_ORDER = 256 << 10;

  /** Answers an order, now or later, or throws. */
  interface Servant {
    void obey(Seat seat, Order order, String body);
  }

  private record Asked(Seat seat, Order order, String body) {}

  final Odometer odometer = new Odometer();
  private final Queue<Asked> orders = new ArrayDeque<>();
  private final Station station;
  private final Servant servant;
  private @Nullable RdmaException failure;

  Reception(Station station, Servant servant) {
    this.station = station;
    this.servant = servant;
  }

  /** Carries out the orders that wait. Call it between polls. */
  void work() {
    if (failure != null) {
      throw failure;
    }
    while (!orders.isEmpty()) {
      carryOut(orders.remove());
    }
  }

  @Override
  public void onConnected(Connection connection) {
    connection.attach(new Seat(connection));
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    Seat seat = seatOf(from);
    if (!seat.admitted || stream < Order.ECHO || stream > Order.SINK) {
      onOrder(seat, Order.on(stream), buffer, offset, length);
    } else if (stream != Order.SINK) {
      if (stream == Order.MARK) {
        odometer.mark(station.transport());
      }
      seat.send(stream, buffer, offset, length);
    } else if (length > 0) {
      seat.sunk += length;
    } else {
      seat.answer(seat.sunk);
    }
  }

  @Override
  public void onWritable(Connection connection) {
    seatOf(connection).onWritable();
  }

  @Override
  public void onGranted(Connection connection, long token, Grant grant) {
    seatOf(connection).grant = grant;
    seatOf(connection).answer(grant.remote());
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    seatOf(connection).answer(true);
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    seatOf(connection).refuse(String.valueOf(cause.getMessage()));
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    seatOf(connection).onClosed(cause);
  }

  @Override
  public void onListenerFailed(Listener listener, RdmaException cause) {
    failure = cause;
  }

  private void onOrder(Seat seat, @Nullable Order order, DirectBuffer buffer, int at, int length) {
    boolean greets = order == Order.HELLO || order == Order.JOIN;
    if (order == null || greets == seat.admitted || seat.asking || length > LONGEST_ORDER) {
      seat.connection.abort(
          new RdmaException(
              RdmaException.Reason.REJECTED, "This is 'rrdma qualify --listen': run its client"));
      return;
    }
    seat.asking = true;
    Asked asked = new Asked(seat, order, new String(Filling.copy(buffer, at, length), UTF_8));
    if (order == Order.HOLDS) {
      carryOut(asked); // A write must have landed when the message after it is handled.
    } else {
      orders.add(asked);
    }
  }

  private void carryOut(Asked asked) {
    try {
      if (!asked.seat.hasEnded()) {
        servant.obey(asked.seat, asked.order, asked.body);
      }
    } catch (CommandFailure | RdmaException e) {
      asked.seat.refuse(String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      asked.seat.refuse(e.toString());
    }
  }

  private static Seat seatOf(Connection connection) {
    return (Seat) Objects.requireNonNull(connection.attachment());
  }
}
