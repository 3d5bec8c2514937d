package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/** Records JFR events. An event's class is slow to load, so none is touched before JFR runs. */
final class FlightEvents {
  /** Shorter waits are how a stream keeps pace with its reader. */
  static final long STALL_THRESHOLD_NS = 10_000_000;

  private FlightEvents() {}

  static void onChange(Connection connection, String change, @Nullable RdmaException cause) {
    if (FlightRecorder.isInitialized()) {
      ConnectionEvent event = new ConnectionEvent();
      event.peer = connection.remoteAddress().toString();
      event.change = change;
      event.cause = cause == null ? null : cause.getMessage();
      event.commit();
    }
  }

  static void onStallEnded(Connection connection, long waitedNs) {
    if (waitedNs >= STALL_THRESHOLD_NS && FlightRecorder.isInitialized()) {
      StallEvent event = new StallEvent();
      event.peer = connection.remoteAddress().toString();
      event.waited = waitedNs;
      event.commit();
    }
  }
}
