package io.rrdma.netty.stream;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import io.rrdma.verbs.RdmaException;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Copies a stream's bytes into the buffers that the channel's allocators give, and hands those to
 * the pipeline: each when it is full or the poll ends. What nobody has asked for waits in a
 * backlog.
 */
@SuppressWarnings("deprecation") // The channel's handle has the old type.
public final class PipelineReads {
  private final Channel channel;
  private final ChannelConfig config;
  private final ByteStream stream;
  private final ReadDemand demand;
  private final ByteChunks backlog;
  private final Duty duty = new Duty(this::finishTurn);
  private final Runnable onResting;
  private final Consumer<Throwable> onFailed;
  private @Nullable ByteBuf filling;

  /** Whether {@link #filling} was taken while {@code autoRead} was on, which may end meanwhile. */
  private boolean revocable;

  /** Whether a read loop has begun, and so owes a {@code channelReadComplete}. */
  private boolean looping;

  private boolean discarding;

  /**
   * Makes one that has nothing yet.
   *
   * @param onResting is run after a turn that has left nothing to read, or nobody who wants it
   * @param onFailed is told if bytes are lost, as for lack of memory
   */
  public PipelineReads(
      Channel channel,
      ByteStream stream,
      ReadDemand demand,
      Runnable onResting,
      Consumer<Throwable> onFailed) {
    this.channel = channel;
    this.stream = stream;
    this.demand = demand;
    this.onResting = onResting;
    this.onFailed = onFailed;
    config = channel.config();
    backlog = new ByteChunks(config, stream.home.targets);
  }

  public void onBytes(DirectBuffer source, int offset, int length) {
    int done = 0;
    try {
      while (done < length && backlog.isEmpty() && (filling != null || mayRead(true))) {
        ByteBuf target = filling != null ? filling : allocate();
        done += stream.home.targets.copy(source, offset + done, length - done, target);
        if (!target.isWritable()) {
          deliver(target);
        }
      }
      if (discarding) {
        stream.onConsumed(length - done);
      } else {
        backlog.append(source, offset + done, length - done);
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    }
    lookLater();
  }

  /** Delivers at the end of the turn what is wanted then. */
  public void lookLater() {
    stream.home.later(duty);
  }

  /** Whether bytes wait for a read. */
  public boolean hasBacklog() {
    return !backlog.isEmpty();
  }

  /** Drops what has arrived and what follows. With {@code makeRoom} the peer may send on. */
  public void discard(boolean makeRoom) {
    discarding = true;
    if (filling != null) {
      backlog.prepend(filling);
      filling = null;
    }
    int dropped = backlog.clear();
    if (makeRoom) {
      stream.onConsumed(dropped);
    }
  }

  private void finishTurn() {
    try {
      if (filling != null) {
        deliver(filling);
      }
      while (!backlog.isEmpty() && mayRead(false)) {
        ByteBuf target = allocate();
        backlog.moveTo(target);
        deliver(target);
      }
      endLoop();
    } catch (RuntimeException | Error e) {
      fail(e);
    }
    if (!backlog.isEmpty() && demand.exists()) {
      lookLater();
    } else {
      onResting.run();
    }
  }

  /** Goes on with the read loop, or starts one. With {@code anew} one may follow another. */
  private boolean mayRead(boolean anew) {
    RecvByteBufAllocator.Handle handle = handle();
    if (looping) {
      boolean more =
          handle instanceof RecvByteBufAllocator.ExtendedHandle extended
              ? extended.continueReading(UncheckedBooleanSupplier.TRUE_SUPPLIER)
              : handle.continueReading();
      if (more || !anew) {
        return more && !discarding;
      }
      endLoop();
    }
    looping = !discarding && demand.exists();
    if (looping) {
      handle.reset(config);
    }
    return looping;
  }

  private ByteBuf allocate() {
    RecvByteBufAllocator.Handle handle = handle();
    ByteBuf buffer = handle.allocate(config.getAllocator());
    filling = buffer;
    if (!buffer.isWritable()) {
      throw new IllegalStateException("The RecvByteBufAllocator gave a buffer with no room");
    }
    handle.attemptedBytesRead(buffer.writableBytes());
    revocable = config.isAutoRead();
    return buffer;
  }

  private void deliver(ByteBuf buffer) {
    filling = null;
    if (revocable && !demand.exists()) {
      backlog.prepend(buffer);
      endLoop();
      return;
    }
    RecvByteBufAllocator.Handle handle = handle();
    handle.lastBytesRead(buffer.readableBytes());
    handle.incMessagesRead(1);
    demand.onServed();
    stream.onConsumed(buffer.readableBytes());
    channel.pipeline().fireChannelRead(buffer);
  }

  private void endLoop() {
    if (looping) {
      looping = false;
      handle().readComplete();
      channel.pipeline().fireChannelReadComplete();
    }
  }

  private void fail(Throwable error) {
    stream.home.targets.clear();
    stream.abort(RdmaException.of(error));
    discard(false);
    onFailed.accept(error);
  }

  private RecvByteBufAllocator.Handle handle() {
    return channel.unsafe().recvBufAllocHandle();
  }
}
