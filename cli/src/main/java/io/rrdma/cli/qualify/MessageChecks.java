package io.rrdma.cli.qualify;

import io.rrdma.cli.console.Sizes;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Messages go to the listener and back, and must return whole and in their stream's order. */
final class MessageChecks implements ConnectionHandler {
  private static final int LARGEST = 4 << 20;
  private static final int FLOOD = 1000;

  private record Sent(int number, int length) {}

  private final Circuit circuit;
  private final List<Queue<Sent>> awaited = List.of(new ArrayDeque<>(), new ArrayDeque<>());
  private int count;
  private @Nullable String fault;

  MessageChecks(Circuit circuit) {
    this.circuit = circuit;
    circuit.echoes = this;
  }

  /** One at a time, on both sides of each power of two and of the longest single send. */
  String sizes() {
    int largest = Math.min(LARGEST, circuit.connection.maxMessageBytes());
    IntStream edges =
        IntStream.concat(
            IntStream.iterate(1, size -> size <= largest, size -> 2 * size),
            IntStream.of(circuit.connection.maxClaimBytes(), largest));
    for (int size :
        edges
            .flatMap(edge -> IntStream.of(edge - 1, edge, edge + 1))
            .filter(size -> size <= 1 << 16 || Integer.bitCount(size) == 1 || size == largest)
            .filter(size -> size <= largest)
            .distinct()
            .toArray()) {
      send(0, size);
      drain();
    }
    circuit.finish();
    return "%d sizes from 0 to %s came back unchanged".formatted(count, Sizes.format(largest));
  }

  /** Many at once on two streams, with large ones among them that the small must not pass. */
  String order() {
    int large =
        Math.min(4 * circuit.connection.maxClaimBytes(), circuit.connection.maxMessageBytes());
    SplittableRandom random = new SplittableRandom(FLOOD);
    while (count < FLOOD) {
      send(random.nextInt(2), random.nextInt(Long.BYTES, random.nextInt(20) == 0 ? large : 256));
    }
    drain();
    circuit.finish();
    return "%d messages of mixed sizes on two streams came back in order".formatted(count);
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    int index = stream - Order.ECHO;
    Sent next = index == 0 || index == 1 ? awaited.get(index).poll() : null;
    if (fault != null) {
      return;
    }
    if (next == null) {
      fault = "A message that was never sent came on stream " + stream;
      return;
    }
    int at =
        Arrays.mismatch(Filling.of(next.length, next.number), Filling.copy(buffer, offset, length));
    if (at >= 0) {
      fault =
          "Message %d had %d bytes. What came in its place has %d, and differs at byte %d"
              .formatted(next.number, next.length, length, at);
    }
  }

  private void send(int index, int length) {
    awaited.get(index).add(new Sent(count, length));
    circuit.send(Order.ECHO + index, Filling.of(length, count++));
  }

  private void drain() {
    circuit.await("an echo", () -> fault != null || awaited.stream().allMatch(Queue::isEmpty));
    Station.require(fault == null, String.valueOf(fault));
  }
}
