package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Records JFR events. An event's class is slow to load, so none is touched before JFR runs. */
public final class FlightEvents {
  /** Shorter waits are how a stream keeps pace with its reader. */
  public static final long STALL_THRESHOLD_NS = 10_000_000;

  /** A connection has opened or closed. */
  @Name("io.rrdma.Connection")
  @Label("Connection")
  @Category("Reactor RDMA")
  @StackTrace(false)
  static final class Change extends Event {
    @Label("Peer")
    @Nullable String peer;

    @Label("Change")
    @Nullable String change;

    @Label("Cause")
    @Nullable String cause;
  }

  /** A connection has waited long for its peer's credits, and goes on. */
  @Name("io.rrdma.CreditStall")
  @Label("Credit Stall")
  @Category("Reactor RDMA")
  @StackTrace(false)
  static final class Stall extends Event {
    @Label("Peer")
    @Nullable String peer;

    @Label("Waited")
    @Timespan
    long waited;
  }

  private FlightEvents() {}

  static void onChange(Address peer, String change, @Nullable RdmaException cause) {
    if (FlightRecorder.isInitialized()) {
      Change event = new Change();
      event.peer = peer.toString();
      event.change = change;
      event.cause = cause == null ? null : cause.getMessage();
      event.commit();
    }
  }

  static void onStallEnded(Address peer, long waitedNs) {
    if (waitedNs >= STALL_THRESHOLD_NS && FlightRecorder.isInitialized()) {
      Stall event = new Stall();
      event.peer = peer.toString();
      event.waited = waitedNs;
      event.commit();
    }
  }
}
