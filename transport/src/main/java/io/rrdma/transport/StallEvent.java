package io.rrdma.transport;

import jdk.jfr.Category;
import jdk.jfr.Event;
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
  @Label("Peer")
  @Nullable String peer;

  @Label("Waited")
  @Timespan
  long waited;
}
