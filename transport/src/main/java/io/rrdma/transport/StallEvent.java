package io.rrdma.transport;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** A connection has waited long for its peer's credits, and goes on. */
@Name("io.rrdma.CreditStall")
@Label("Credit Stall")
@Category("Reactor RDMA")
@StackTrace(false)
final class StallEvent extends Event {
  /** Shorter waits are how a stream keeps pace with its reader. */
  static final long THRESHOLD_NS = 10_000_000;

  @Label("Peer")
  @Nullable String peer;

  @Label("Waited")
  @Timespan
  long waited;

  static void record(Connection connection, long waitedNs) {
    if (FlightRecorder.isInitialized()) {
      StallEvent event = new StallEvent();
      event.peer = connection.remoteAddress().toString();
      event.waited = waitedNs;
      event.commit();
    }
  }
}
