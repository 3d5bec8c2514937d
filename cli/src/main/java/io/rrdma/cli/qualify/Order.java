package io.rrdma.cli.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Json;
import io.rrdma.transport.Access;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a client asks of the listener, one at a time on each connection. An order has a stream of
 * its own and a body of JSON, and gets JSON on {@link #ANSWER} or a text on {@link #REFUSAL}.
 */
enum Order {
  /** Starts the run. A {@link Greeting} gets a {@link Welcome}. */
  HELLO,
  /** Adds a connection to the run, with a {@link Greeting}. */
  JOIN,
  /** Grants this connection's {@link Plot}, which is made on first use. It gets the key. */
  GRANT,
  REVOKE,
  /** Gets whether the memory of a seat is as the {@link Plot} describes it. */
  HOLDS,
  /** Gets the {@link Fate} of the seat with this number. */
  FATE,
  /** Gets what was counted between the last two messages on {@link #MARK}. */
  COUNTS,
  /** Starts a perftest server for a job, and gets its port. */
  START_PERFTEST,
  /** Ends that server, and gets its last words. */
  STOP_PERFTEST,
  /** Has the listener close everything once this connection ends, and then listen again. */
  TEAR_DOWN,
  /** Gets what that left behind. */
  REMAINS,
  /** Hands the report over, which ends the run. */
  REPORT;

  /** Changes with any order or body. */
  static final String PROTOCOL = "rrdma qualify 1";

  /** Messages on this stream and the next come back. */
  static final int ECHO = 1;

  /** The same, and the listener reads its counters first. */
  static final int MARK = 3;

  /** Messages are counted and dropped. An empty one gets the number of bytes as its answer. */
  static final int SINK = 4;

  static final int ANSWER = 5;
  static final int REFUSAL = 6;
  private static final int FIRST_STREAM = 16;

  /**
   * Who connects.
   *
   * @param run a secret of the client's, which keeps others out of its run
   * @param seat the client's number for this connection
   * @param dialled the listener's IP address, as the client has reached it
   * @param stepMs the longest that a step of the client's may take
   */
  record Greeting(String protocol, String run, int seat, String dialled, long stepMs) {}

  record Welcome(@Nullable String protocol, @Nullable EndFacts facts) {}

  /** The listener's memory for one seat, which holds the {@link Filling} of the seed. */
  record Plot(int seat, int bytes, long seed, Access access) {}

  /**
   * How a connection looks to the listener.
   *
   * @param sunk the bytes that have come on {@link #SINK}
   * @param cause why it ended, or null if it has not or did so in good order
   */
  record Fate(long sunk, boolean ended, @Nullable String cause) {}

  static @Nullable Order on(int stream) {
    int index = stream - FIRST_STREAM;
    return index >= 0 && index < values().length ? values()[index] : null;
  }

  @SuppressWarnings("EnumOrdinal") // PROTOCOL covers their order.
  int stream() {
    return FIRST_STREAM + ordinal();
  }

  static byte[] encode(Object body) {
    return Json.GSON.toJson(body).getBytes(UTF_8);
  }

  static <T> T decode(String body, Class<T> type) {
    try {
      return Objects.requireNonNull(Json.GSON.fromJson(body, type));
    } catch (RuntimeException e) {
      throw new CommandFailure("The other end sent what is no " + type.getSimpleName(), e);
    }
  }
}
