package io.rrdma.cli.qualify;

import io.rrdma.cli.console.ChildJvm;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A second client process, which is killed while it holds a grant and sends. */
final class DoomedPeer {
  private static final Duration LOOK = Duration.ofMillis(50);
  private static final int BYTES = 4096;
  private static final long SEED = 5;

  private DoomedPeer() {}

  /** The listener must notice the death, free what the peer held, and serve the others. */
  static String check(Visit visit, Circuit main) {
    Station station = visit.station;
    int seat = visit.newSeat();
    List<String> options = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1"));
    station.options.given().forEach((key, value) -> options.add("-D" + key + "=" + value));
    String[] args = {visit.address, visit.run, String.valueOf(seat), station.timeout.toString()};
    try (Offspring child = new Offspring(ChildJvm.command(options, DoomedPeer.class, args))) {
      Order.Fate before = follow(main, seat, fate -> fate.sunk() > 0 || !child.isAlive());
      if (before.sunk() == 0 || before.ended() || !child.isAlive()) {
        throw new CommandFailure("The second process did not come to send: " + child.lastWords());
      }
    }
    long killedNs = System.nanoTime();
    Order.Fate after = follow(main, seat, Order.Fate::ended);
    long tookMs = (System.nanoTime() - killedNs) / 1_000_000;
    Station.require(after.ended(), "The listener has not noticed after " + tookMs + " ms");
    Station.require(after.cause() != null, "The listener took the death for a close in good order");
    return "the listener ended its connection (%s) within %d ms, and went on"
        .formatted(after.cause(), tookMs);
  }

  /** Ends by itself if nobody kills it. */
  public static void main(String[] args) throws InterruptedException {
    Station station = new Station(new TransportOptions(), Duration.parse(args[3]));
    Visit visit = new Visit(station, args[0], args[1], Duration.ZERO);
    try {
      station.supervise(() -> live(visit.join(Integer.parseInt(args[2]), Duration.ZERO)));
    } catch (CommandFailure | RdmaException e) {
      System.err.println(e.getMessage());
    }
  }

  private static void live(Circuit circuit) {
    RemoteRegion remote = Visit.grant(circuit, BYTES, SEED, Access.READ);
    Region local = circuit.station.allocate(BYTES);
    long startNs = System.nanoTime();
    while (System.nanoTime() - startNs < circuit.station.timeout.toNanos()) {
      var _ = circuit.operate(() -> circuit.connection.read(remote, 0, local, 0, BYTES, 0));
      circuit.send(Order.SINK, Filling.of(Long.BYTES, SEED));
    }
  }

  private static Order.Fate follow(Circuit main, int seat, Predicate<Order.Fate> enough) {
    long startNs = System.nanoTime();
    while (true) {
      Order.Fate fate = main.ask(Order.FATE, seat, Order.Fate.class);
      if (enough.test(fate) || System.nanoTime() - startNs > main.station.timeout.toNanos()) {
        return fate;
      }
      main.station.pause(LOOK);
    }
  }
}
