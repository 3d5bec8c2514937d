package io.rrdma.cli.qualify;

import io.rrdma.cli.console.Sizes;
import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** One-sided operations on the listener's memory must move exactly the right bytes. */
final class GrantChecks {
  /** More than the part that the transport gives a device at once. */
  private static final int BYTES = (1 << 20) + 4096;

  /** Where an operation ends and the next begins: inline, unaligned, and across pages. */
  private static final int[] CUTS = {0, 1, 61, 200, 4001, BYTES};

  private static final long THEIRS = 1;
  private static final long OURS = 2;

  private GrantChecks() {}

  static String read(Circuit circuit) {
    RemoteRegion remote = Visit.grant(circuit, BYTES, THEIRS, Access.READ);
    Region local = circuit.station.allocate(BYTES);
    for (int i = 1; i < CUTS.length; i++) {
      int at = CUTS[i - 1];
      int length = CUTS[i] - at;
      var _ = circuit.operate(() -> circuit.connection.read(remote, at, local, at, length, 0));
    }
    long wrong = Filling.mismatch(local, THEIRS);
    Station.require(wrong < 0, "What was read differs at byte " + wrong);
    circuit.finish();
    return "%d reads brought the listener's %s".formatted(CUTS.length - 1, Sizes.format(BYTES));
  }

  /** The question follows the last write at once, since a message must arrive after its data. */
  static String write(Circuit circuit) {
    RemoteRegion remote = Visit.grant(circuit, BYTES, THEIRS, Access.WRITE);
    Region local = circuit.station.allocate(BYTES);
    Filling.put(local, OURS);
    for (int i = 1; i < CUTS.length; i++) {
      int at = CUTS[i - 1];
      int length = CUTS[i] - at;
      circuit.submit(() -> circuit.connection.write(remote, at, local, at, length, 0));
    }
    Station.require(
        Visit.holds(circuit, circuit.seat, OURS),
        "The listener did not have the written bytes when the next message came");
    circuit.finish();
    return "%d writes of %s in all were there before the next message"
        .formatted(CUTS.length - 1, Sizes.format(BYTES));
  }

  static String atomics(Circuit circuit) {
    Connection connection = circuit.connection;
    RemoteRegion remote = Visit.grant(circuit, Long.BYTES, THEIRS, Access.ALL);
    long word =
        MemorySegment.ofArray(Filling.of(Long.BYTES, THEIRS))
            .get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
    long addend = 0x0102_0304_0506_07ffL; // Carries, and shows a reversed byte order.
    long sum = word + addend;
    expect("An add", word, circuit.operate(() -> connection.fetchAndAdd(remote, 0, addend, 0)));
    expect(
        "A swap that must not match",
        sum,
        circuit.operate(() -> connection.compareAndSwap(remote, 0, word, 0, 0)));
    expect("A swap", sum, circuit.operate(() -> connection.compareAndSwap(remote, 0, sum, 7, 0)));
    Region local = circuit.station.allocate(Long.BYTES);
    var _ = circuit.operate(() -> connection.read(remote, 0, local, 0, Long.BYTES, 0));
    expect("A read after the swap", 7, local.memory().get(ValueLayout.JAVA_LONG, 0));
    circuit.finish();
    return "an add and two swaps found the right values, and left the right one";
  }

  private static void expect(String what, long wanted, long found) {
    Station.require(wanted == found, "%s found %#x, and not %#x".formatted(what, found, wanted));
  }
}
