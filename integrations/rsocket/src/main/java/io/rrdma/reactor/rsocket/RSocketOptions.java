package io.rrdma.reactor.rsocket;

import io.netty.buffer.ByteBufAllocator;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.transport.Transport;
import io.rrdma.transport.tls.TlsSettings;
import io.rsocket.frame.FrameLengthCodec;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The settings of an RSocket transport. Immutable. */
public final class RSocketOptions {
  private static final int MIN_FRAME_LENGTH = 64;
  private static final long MIN_QUEUED_BYTES = 64 << 10;
  private static final RSocketOptions DEFAULTS =
      new RSocketOptions(
          null,
          ByteBufAllocator.DEFAULT,
          FrameLengthCodec.FRAME_LENGTH_MASK,
          Runtime.getRuntime().maxMemory() / 8);

  private static @Nullable Transport common;

  final ByteBufAllocator allocator;
  final int maxFrameLength;
  final long maxQueuedBytes;
  private final @Nullable Transport chosen;

  private RSocketOptions(
      @Nullable Transport chosen,
      ByteBufAllocator allocator,
      int maxFrameLength,
      long maxQueuedBytes) {
    this.chosen = chosen;
    this.allocator = allocator;
    this.maxFrameLength = maxFrameLength;
    this.maxQueuedBytes = maxQueuedBytes;
  }

  public static RSocketOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Runs on this transport, and leaves it open. By default all share one, which lives as long as
   * the JVM and takes its settings from the system properties under {@code rrdma.transport.}.
   */
  public RSocketOptions withTransport(Transport transport) {
    return new RSocketOptions(
        Objects.requireNonNull(transport, "transport"), allocator, maxFrameLength, maxQueuedBytes);
  }

  /** Where frames are allocated. The default is Netty's. */
  public RSocketOptions withAllocator(ByteBufAllocator frames) {
    return new RSocketOptions(
        chosen, Objects.requireNonNull(frames, "allocator"), maxFrameLength, maxQueuedBytes);
  }

  /** The longest frame, sent or received. The default is RSocket's highest, 16 MiB less a byte. */
  public RSocketOptions withMaxFrameLength(int bytes) {
    if (bytes < MIN_FRAME_LENGTH || bytes > FrameLengthCodec.FRAME_LENGTH_MASK) {
      throw new IllegalArgumentException(
          "maxFrameLength is %d, but must be from %d to %d"
              .formatted(bytes, MIN_FRAME_LENGTH, FrameLengthCodec.FRAME_LENGTH_MASK));
    }
    return new RSocketOptions(chosen, allocator, bytes, maxQueuedBytes);
  }

  /**
   * The memory that a connection's waiting frames may take in each direction, besides one frame.
   * Beyond it the connection fails. The default is an eighth of the heap.
   */
  public RSocketOptions withMaxQueuedBytes(long bytes) {
    if (bytes < MIN_QUEUED_BYTES) {
      throw new IllegalArgumentException(
          "maxQueuedBytes is %d, but must be at least %d".formatted(bytes, MIN_QUEUED_BYTES));
    }
    return new RSocketOptions(chosen, allocator, maxFrameLength, bytes);
  }

  Transport transport() {
    return chosen != null ? chosen : common();
  }

  private static synchronized Transport common() {
    if (common == null) {
      TlsSettings.refuseIgnored(System.getProperties());
      common = RdmaFlux.transportBuilder().properties(System.getProperties()).build();
    }
    return common;
  }
}
