package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduParser;
import io.rrdma.verbs.iwarp.wire.Landing;
import io.rrdma.verbs.iwarp.wire.Sequences;
import io.rrdma.verbs.iwarp.wire.Staging;
import io.rrdma.verbs.iwarp.wire.Views;
import java.io.IOException;
import java.nio.channels.ScatteringByteChannel;

/**
 * Reads one stream's bytes into the shared buffer, and keeps only a last, partial FPDU. If that is
 * a long one of a Send, the rest of it is read into its receive.
 */
final class Input {
  private static final int NOWHERE = -1;

  /** What is read beyond a long FPDU: room for a few short ones, and for the next one's header. */
  private static final int GLANCE_BYTES = 1024;

  /** How many reads a run of long FPDUs gets before other streams have their turn. */
  private static final int MOST_READS = 4;

  final Leftover partial = new Leftover();

  private final Staging staging;
  private final Views views;
  private final ScatteringByteChannel channel;
  private final FpduParser parser = new FpduParser(new Sequences());
  private final Landing landing;
  private int current = NOWHERE;
  private boolean stopped;

  /** Whether a long FPDU is likely to come next, so that a read should stop soon after a header. */
  private boolean glancing;

  /** Whether the last read was a glance that got all it asked for. */
  private boolean more;

  /** Needs two views. */
  Input(Staging staging, Views views, ScatteringByteChannel channel) {
    this.staging = staging;
    this.views = views;
    this.channel = channel;
    landing = new Landing(parser, views);
  }

  /**
   * Makes one system call, or a few in a run of long FPDUs, and passes on each FPDU that this
   * completes. Returns the first call's result.
   */
  int read(Placer placer) throws IOException {
    int count = readOnce(placer);
    for (int reads = 1; more && !stopped && reads < MOST_READS; reads++) {
      readOnce(placer);
    }
    return count;
  }

  boolean isBetweenFpdus() {
    return partial.isEmpty() && !landing.isUnderWay();
  }

  /** Passes on nothing more, and returns the headers of the FPDU that is being handled, if any. */
  byte[] stop() {
    stopped = true;
    partial.clear();
    return current == NOWHERE ? new byte[0] : FpduParser.offender(staging, current);
  }

  private int readOnce(Placer placer) throws IOException {
    int kept = partial.size();
    int missing = landing.missing();
    int room = glancing ? GLANCE_BYTES : staging.capacity() - kept;
    int count = missing > 0 ? readRest(placer) : channel.read(staging.window(kept, kept + room));
    more = glancing && count == missing + room;
    if (count > missing) {
      if (kept > 0) {
        staging.window(0, kept).put(partial.bytes());
      }
      parse(kept + count - missing, placer);
    }
    glancing = landing.isUnderWay() || (glancing && !more);
    return count;
  }

  /** Reads the landing payload into its receive, and what follows it into the shared buffer. */
  private int readRest(Placer placer) throws IOException {
    long rest = landing.rest(placer);
    if (rest == 0) {
      placer.onRoomLost();
      return 0;
    }
    views.point(0, rest, landing.missing());
    views.point(1, staging.address(), GLANCE_BYTES);
    int count = (int) channel.read(views.array(), 0, 2);
    if (count > 0) {
      landing.onRead(rest, Math.min(count, landing.missing()));
    }
    return count;
  }

  private void parse(int end, Placer placer) {
    int at = landing.isUnderWay() ? landing.finish(staging, end, placer) : 0;
    while (at < end && !stopped && !landing.isUnderWay()) {
      current = at;
      int size = parser.parse(staging, at, end, placer);
      size = size > 0 ? size : landing.begin(staging, at, end, placer);
      if (size == 0) {
        break;
      }
      at += size;
    }
    current = NOWHERE;
    if (at < end && !stopped) {
      partial.append(staging.window(at, end));
    }
  }
}
