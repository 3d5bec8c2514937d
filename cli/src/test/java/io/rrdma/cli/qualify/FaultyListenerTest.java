package io.rrdma.cli.qualify;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.testing.Await;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Region;
import io.rrdma.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each kind of check against a listener that has the fault which it looks for. */
class FaultyListenerTest {
  private final String address = "shm://faulty-" + UUID.randomUUID().toString().substring(0, 8);

  @AutoClose private final Transport faulty = Transport.builder().build();

  @Test
  void aChangedByteIsFound() throws InterruptedException {
    assertFails(
        (peer, stream, in, at, length) -> {
          byte[] bytes = Filling.copy(in, at, length);
          if (length == 255) {
            bytes[200]++;
          }
          peer.offer(stream, new UnsafeBuffer(bytes), 0, length);
        },
        circuit -> new MessageChecks(circuit).sizes(),
        "differs at byte 200");
  }

  @Test
  void memoryThatIsNotAsItShouldBeIsFound() throws InterruptedException {
    assertFails(new Lax(1), GrantChecks::read, "What was read differs");
    assertFails(new Lax(1), GrantChecks::atomics, "An add found");
  }

  @Test
  void aKeyThatOpensTooMuchIsFound() throws InterruptedException {
    assertFails(new Lax(0), on -> new RefusalChecks(on, on).rights(), "was not refused");
    assertFails(new Lax(0), on -> new RefusalChecks(on, on).revoked(), "was not refused");
    assertFails(new Lax(0), on -> new RefusalChecks(on, on).reused(), "was not refused");
  }

  @Test
  void aConnectionThatOutlivesTheRunIsFound() throws InterruptedException {
    faulty.listen(address, (_, _, _, _, _) -> {});
    Station station = new Station(new TransportOptions(), Duration.ofMillis(1));
    station.supervise(
        () -> {
          Connection open = station.transport().connect(address, (_, _, _, _, _) -> {});
          assertTrue(station.within(Await.PATIENCE, open::isOpen));
          List<String> left = station.tearDown();
          assertTrue(left.contains("CONNECTIONS is 1"), left::toString);
        });
  }

  private void assertFails(ConnectionHandler handler, Function<Circuit, String> check, String words)
      throws InterruptedException {
    try (Listener _ = faulty.listen(address, handler)) {
      Station station = new Station(new TransportOptions(), Await.PATIENCE);
      Runnable run =
          () -> {
            var _ = check.apply(Circuit.open(station, address, 0, Duration.ZERO));
          };
      String found = assertThrows(CommandFailure.class, () -> station.supervise(run)).getMessage();
      assertTrue(found.contains(words), found);
    }
  }

  /** Grants every right, revokes nothing, and may fill its memory from the wrong seed. */
  private final class Lax implements ConnectionHandler {
    private final long seedError;
    private Grant granted;

    Lax(long seedError) {
      this.seedError = seedError;
    }

    @Override
    public void onMessage(Connection peer, int stream, DirectBuffer in, int at, int length) {
      if (granted != null) {
        answer(peer, stream == Order.GRANT.stream() ? granted.remote() : true);
        return;
      }
      Order.Plot plot = Order.decode(in.getStringWithoutLengthUtf8(at, length), Order.Plot.class);
      Region region = faulty.allocate(plot.bytes());
      Filling.put(region, plot.seed() + seedError);
      region.grant(peer, 0, plot.bytes(), Access.ALL, 0);
    }

    @Override
    public void onGranted(Connection peer, long token, Grant grant) {
      granted = grant;
      answer(peer, grant.remote());
    }

    private void answer(Connection peer, Object body) {
      UnsafeBuffer bytes = new UnsafeBuffer(Order.encode(body));
      peer.offer(Order.ANSWER, bytes, 0, bytes.capacity());
    }
  }
}
