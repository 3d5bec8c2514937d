package io.rrdma.transport;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** A connection has opened or closed. */
@Name("io.rrdma.Connection")
@Label("Connection")
@Category("Reactor RDMA")
@StackTrace(false)
final class ConnectionEvent extends Event {
  @Label("Peer")
  @Nullable String peer;

  @Label("Change")
  @Nullable String change;

  @Label("Cause")
  @Nullable String cause;
}
