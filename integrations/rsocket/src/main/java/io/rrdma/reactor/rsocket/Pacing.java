package io.rrdma.reactor.rsocket;

import static io.rsocket.frame.FrameHeaderCodec.FLAGS_C;
import static io.rsocket.frame.FrameHeaderCodec.FLAGS_F;
import static io.rsocket.frame.FrameHeaderCodec.FLAGS_N;
import static io.rsocket.frame.FrameHeaderCodec.flags;
import static io.rsocket.frame.FrameHeaderCodec.nativeFrameType;
import static io.rsocket.frame.FrameHeaderCodec.streamId;

import io.netty.buffer.ByteBuf;
import io.rsocket.frame.FrameHeaderCodec;
import io.rsocket.frame.FrameType;
import io.rsocket.frame.SetupFrameCodec;
import org.agrona.collections.Int2ObjectHashMap;
import reactor.core.publisher.Operators;

/**
 * Ties each stream's demand to the connection's credits. A transport cannot refuse RSocket's
 * frames, and a source emits all that the peer asks for, often without limit. So the peer's demand
 * is kept here, and RSocket gets it a window at a time, as the connection takes the elements.
 *
 * <p>A resumable session is left alone, since its ends count each other's frames. For the loop's
 * thread.
 */
final class Pacing {
  /** Passes demand to RSocket, as if the peer had sent it. */
  @FunctionalInterface
  interface Demand {
    void request(int streamId, int count);
  }

  private static final int WINDOW_BYTES = 256 << 10;
  private static final int MIN_WINDOW = 2;
  private static final int MAX_WINDOW = 256;

  /** Before the size of the elements is known. A hot source needs more than one. */
  private static final int FIRST_WINDOW = 16;

  private static final class Stream {
    long kept;
    int unsent;
    int window = FIRST_WINDOW;
    long elementBytes;

    int release() {
      int count = Math.clamp(window - unsent, 0, (int) Math.min(kept, MAX_WINDOW));
      unsent += count;
      if (kept != Long.MAX_VALUE) {
        kept -= count;
      }
      return count;
    }
  }

  private final boolean client;
  private final Demand demand;
  private final Int2ObjectHashMap<Stream> streams = new Int2ObjectHashMap<>();
  private volatile boolean resumable;

  Pacing(boolean client, Demand demand) {
    this.client = client;
    this.demand = demand;
  }

  /** Any thread may call. */
  boolean isResumable() {
    return resumable;
  }

  /** Any thread may call. */
  boolean isRequester(int streamId) {
    return client == ((streamId & 1) == 1);
  }

  /** Lowers the demand that the frame carries. Returns false if nothing is left to pass on. */
  boolean onReceived(ByteBuf frame) {
    FrameType type = nativeFrameType(frame);
    if (resumable) {
      return true;
    }
    switch (type) {
      case SETUP, RESUME -> onSetup(type, frame);
      case REQUEST_STREAM, REQUEST_CHANNEL -> {
        return lower(frame, streams.computeIfAbsent(streamId(frame), (int _) -> new Stream()));
      }
      case REQUEST_N -> {
        Stream stream = streams.get(streamId(frame));
        return stream == null || lower(frame, stream);
      }
      case CANCEL, ERROR -> streams.remove(streamId(frame));
      default -> {}
    }
    return true;
  }

  /** The connection has taken a frame. */
  void onSent(ByteBuf frame) {
    if (resumable) {
      return;
    }
    FrameType type = nativeFrameType(frame);
    switch (type) {
      case SETUP, RESUME -> onSetup(type, frame);
      case REQUEST_CHANNEL -> {
        if ((flags(frame) & FLAGS_C) == 0) {
          streams.put(streamId(frame), new Stream());
        }
      }
      case PAYLOAD, NEXT, COMPLETE, NEXT_COMPLETE -> {
        if (!streams.isEmpty()) {
          onPayload(streamId(frame), flags(frame), frame.readableBytes());
        }
      }
      case CANCEL -> {
        // A responder's cancel ends only what it receives.
        if (isRequester(streamId(frame))) {
          streams.remove(streamId(frame));
        }
      }
      case ERROR -> streams.remove(streamId(frame));
      default -> {}
    }
  }

  private void onSetup(FrameType type, ByteBuf frame) {
    resumable = type == FrameType.RESUME || SetupFrameCodec.resumeEnabled(frame);
  }

  private void onPayload(int streamId, int flags, int length) {
    Stream stream = streams.get(streamId);
    if (stream == null) {
      return;
    }
    stream.elementBytes += length;
    if ((flags & FLAGS_F) != 0) {
      return;
    }
    if ((flags & FLAGS_C) != 0) {
      streams.remove(streamId);
    } else if ((flags & FLAGS_N) != 0) {
      stream.window = Math.clamp(WINDOW_BYTES / stream.elementBytes, MIN_WINDOW, MAX_WINDOW);
      stream.elementBytes = 0;
      stream.unsent = Math.max(0, stream.unsent - 1); // A channel's first element is not asked for.
      if (stream.kept > 0 && stream.unsent <= stream.window / 2) {
        demand.request(streamId, stream.release());
      }
    }
  }

  private static boolean lower(ByteBuf frame, Stream stream) {
    int at = frame.readerIndex() + FrameHeaderCodec.size();
    int asked = frame.getInt(at);
    if (asked <= 0) {
      return true; // RSocket has its own answer to that.
    }
    stream.kept =
        Operators.addCap(stream.kept, asked == Integer.MAX_VALUE ? Long.MAX_VALUE : asked);
    int count = stream.release();
    frame.setInt(at, count);
    return count > 0;
  }
}
