package io.rrdma.cli.qualify;

import com.google.gson.annotations.SerializedName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The report of a run, which both ends print. What was not reached is null.
 *
 * @param passed whether every check that the device can do was run, and passed
 * @param completionsPerSend of the client, during the stream in {@code send}
 */
record Qualification(
    boolean passed,
    String time,
    String address,
    @Nullable String engine,
    @Nullable EndFacts client,
    @Nullable EndFacts listener,
    List<Mark> checks,
    @Nullable Double completionsPerSend,
    TripTiming.@Nullable Trips roundTrip,
    StreamTiming.@Nullable Rate send,
    StreamTiming.@Nullable Rate read,
    List<PerftestRun> perftest) {

  enum Status {
    @SerializedName("passed")
    PASSED,
    @SerializedName("failed")
    FAILED,
    /** The device cannot do it. */
    @SerializedName("unsupported")
    UNSUPPORTED,
    /** The listener was lost before. */
    @SerializedName("not_run")
    NOT_RUN;

    boolean isBad() {
      return this == FAILED || this == NOT_RUN;
    }
  }

  /** The outcome of one check. */
  record Mark(String name, Status status, String detail) {}
}
