package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.iwarp.wire.FpduParser;
import io.rrdma.verbs.iwarp.wire.SegmentHandler;
import io.rrdma.verbs.iwarp.wire.Sequences;
import io.rrdma.verbs.iwarp.wire.Staging;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;

/** Reads one stream's bytes into the shared buffer, and keeps only a last, partial FPDU. */
final class Input {
  private static final int NOWHERE = -1;

  final Leftover partial = new Leftover();

  private final Staging staging;
  private final ReadableByteChannel channel;
  private final FpduParser parser = new FpduParser(new Sequences());
  private int current = NOWHERE;
  private boolean stopped;

  Input(Staging staging, ReadableByteChannel channel) {
    this.staging = staging;
    this.channel = channel;
  }

  /**
   * Makes one system call, and passes on each FPDU that it completes. Returns the call's result.
   */
  int read(SegmentHandler handler) throws IOException {
    int kept = partial.size();
    int count = channel.read(staging.window(kept, staging.capacity()));
    if (count > 0) {
      if (kept > 0) {
        staging.window(0, kept).put(partial.bytes());
      }
      parse(kept + count, handler);
    }
    return count;
  }

  /** Passes on nothing more, and returns the headers of the FPDU that is being handled, if any. */
  byte[] stop() {
    stopped = true;
    partial.clear();
    return current == NOWHERE ? new byte[0] : FpduParser.offender(staging, current);
  }

  private void parse(int end, SegmentHandler handler) {
    current = 0;
    while (current < end && !stopped) {
      int size = parser.parse(staging, current, end, handler);
      if (size == 0) {
        partial.append(staging.window(current, end));
        break;
      }
      current += size;
    }
    current = NOWHERE;
  }
}
