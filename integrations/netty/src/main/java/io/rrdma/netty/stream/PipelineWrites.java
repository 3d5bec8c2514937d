package io.rrdma.netty.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.SocketException;

/**
 * Gathers a channel's flushed writes into pieces for its stream, and completes their promises. It
 * leaves the buffers' indexes alone, and goes by the progress that Netty keeps for each write.
 */
public final class PipelineWrites {
  private static final long CATCH_UP_NS = MILLISECONDS.toNanos(1);

  private final ByteStream stream;
  private final StreamOutput output;
  private final ByteViews views;
  private final Duty again;
  private final LoopTimer catchUp;
  private final ChannelOutboundBuffer.MessageProcessor gatherer = this::gather;

  /** Bytes that the stream has taken, and Netty has not been told of. */
  private long untold;

  // The piece that is being gathered.
  private int room;
  private int skipped;
  private boolean gatheredAll;

  /** {@code flush} has the channel call {@link #write}, if anything is flushed. */
  public PipelineWrites(ByteStream stream, Runnable flush) {
    this.stream = stream;
    output = stream.output;
    views = stream.home.outgoing;
    again = new Duty(flush);
    catchUp = stream.home.loop.timer(() -> stream.home.loop.execute(flush));
  }

  /**
   * Sends up to so many pieces, and the rest in later turns.
   *
   * @param inputEnded whether the pipeline knows that the peer sends no more
   */
  public void write(ChannelOutboundBuffer out, int pieces, boolean inputEnded) throws IOException {
    RdmaException failure = stream.failure();
    if (failure != null) {
      throw SocketFailures.ofLoss(failure);
    } else if (output.isEnding() || stream.isFailing()) {
      return;
    }
    complete(out);
    for (int left = pieces; !out.isEmpty() && !output.isBlocked(); left--) {
      // A failed write closes the channel, so it waits while the peer's last bytes may be read.
      if (stream.isPeerClosed() && (inputEnded || output.isSpent())) {
        throw new SocketException("Broken pipe");
      } else if (left == 0) {
        stream.home.later(again);
        break;
      }
      send(out);
      if (gatheredAll && untold > 0 && stream.home.wasAway()) {
        catchUp.set(CATCH_UP_NS); // The write fails if the peer has gone meanwhile.
        break;
      }
      complete(out);
    }
    if (output.isBlocked() && stream.isPeerClosed()) {
      throw new SocketException("Broken pipe");
    }
    output.flush();
  }

  /**
   * Before the output ends, takes what is flushed and cannot be sent yet, as a socket's send buffer
   * would have. What exceeds that is left to fail.
   */
  public void writeLast(ChannelOutboundBuffer out) {
    catchUp.cancel();
    if (stream.failure() != null || stream.isFailing()) {
      return;
    }
    output.prepareToEnd();
    complete(out);
    // Listeners may flush more, without end.
    for (int left = out.size(); left > 0 && !stream.isPeerClosed(); left--) {
      Object message = out.current();
      try {
        while (message != null && isCurrent(out, message) && send(out)) {
          complete(out);
        }
      } catch (IOException | RuntimeException | Error e) {
        stream.reset(); // A part may have been taken, so the peer must not see a clean end.
        out.remove(e);
        return;
      }
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean isCurrent(ChannelOutboundBuffer out, Object message) {
    return out.current() == message;
  }

  /** Sends one piece of the oldest writes, and returns whether that has got anywhere. */
  private boolean send(ChannelOutboundBuffer out) throws IOException {
    gatheredAll = false;
    if (out.current() instanceof FileRegion region) {
      return send(out, region);
    }
    room = output.room();
    if (room == 0) {
      return false;
    }
    skipped = (int) out.currentProgress();
    gatheredAll = true;
    try {
      out.forEachFlushedMessage(gatherer);
    } catch (Exception | Error e) {
      views.clear();
      throw new IOException("A buffer that was written cannot be read", e);
    }
    int bytes = views.bytes;
    boolean sent = output.send();
    untold += sent ? bytes : 0;
    return sent;
  }

  private boolean send(ChannelOutboundBuffer out, FileRegion region) throws IOException {
    if (region.transferred() >= region.count()) {
      return out.remove();
    }
    long sent = region.transferTo(new RegionSink(output, views), region.transferred());
    if (sent > 0) {
      out.progress(sent);
    }
    if (isCurrent(out, region) && region.transferred() >= region.count()) {
      out.remove();
    }
    return sent > 0;
  }

  private boolean gather(Object message) {
    if (message instanceof ByteBuf buffer) {
      int left = buffer.readableBytes() - skipped;
      int length = Math.min(left, room - views.bytes);
      gatheredAll =
          (length == 0 || views.add(buffer, buffer.readerIndex() + skipped, length))
              && length == left;
      skipped = 0;
    } else {
      gatheredAll = false;
    }
    return gatheredAll;
  }

  /**
   * A listener may end the output, which comes here again. So each step is whole before it runs.
   */
  private void complete(ChannelOutboundBuffer out) {
    while (out.current() instanceof ByteBuf buffer) {
      long left = buffer.readableBytes() - out.currentProgress();
      if (left <= 0) {
        out.remove();
      } else if (untold > 0) {
        long told = Math.min(left, untold);
        untold -= told;
        out.progress(told);
      } else {
        return;
      }
    }
  }
}
