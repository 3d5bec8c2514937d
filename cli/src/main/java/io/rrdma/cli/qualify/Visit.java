package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Access;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;

/** A client's run at one listener, in which each check gets a connection of its own. */
final class Visit {
  final Station station;
  final String address;
  final String run;
  private final Duration step;
  private int seats;

  Visit(Station station, String address, String run, Duration seconds) {
    this.station = station;
    this.address = address;
    this.run = run;
    step = station.timeout.plus(seconds);
  }

  int newSeat() {
    return ++seats;
  }

  Circuit join() {
    return join(newSeat(), Duration.ZERO);
  }

  Circuit join(int seat, Duration wait) {
    Circuit circuit = Circuit.open(station, address, seat, wait);
    try {
      circuit.tell(Order.JOIN, greeting(circuit));
      return circuit;
    } catch (RuntimeException e) {
      circuit.close();
      throw e;
    }
  }

  /** Starts the run, and returns what the listener says about itself. */
  EndFacts greet(Circuit first) {
    try {
      Order.Welcome welcome = first.ask(Order.HELLO, greeting(first), Order.Welcome.class);
      EndFacts facts = welcome.facts();
      if (facts == null || !Order.PROTOCOL.equals(welcome.protocol())) {
        throw new CommandFailure("The answer is another program's");
      }
      return facts;
    } catch (CommandFailure | RdmaException e) {
      throw new CommandFailure(
          e.getMessage() + ". Is that an idle 'rrdma qualify --listen' of this version?", e);
    }
  }

  /** Has the listener fill some memory from a seed, unless this seat has it, and grant it. */
  static RemoteRegion grant(Circuit circuit, int bytes, long seed, Access access) {
    return circuit.ask(
        Order.GRANT, new Order.Plot(circuit.seat, bytes, seed, access), RemoteRegion.class);
  }

  /** Whether the listener finds a seat's memory filled from this seed. */
  static boolean holds(Circuit asking, int seat, long seed) {
    return asking.ask(Order.HOLDS, new Order.Plot(seat, 0, seed, Access.READ), Boolean.class);
  }

  private Order.Greeting greeting(Circuit circuit) {
    String dialled = circuit.connection.remoteAddress().host();
    return new Order.Greeting(Order.PROTOCOL, run, circuit.seat, dialled, step.toMillis());
  }
}
