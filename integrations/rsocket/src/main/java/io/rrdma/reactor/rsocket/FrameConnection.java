package io.rrdma.reactor.rsocket;

import static io.rsocket.frame.FrameHeaderCodec.nativeFrameType;
import static io.rsocket.frame.FrameHeaderCodec.streamId;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.rrdma.transport.Connection;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rsocket.DuplexConnection;
import io.rsocket.RSocketErrorException;
import io.rsocket.exceptions.CanceledException;
import io.rsocket.exceptions.ConnectionErrorException;
import io.rsocket.frame.CancelFrameCodec;
import io.rsocket.frame.ErrorFrameCodec;
import io.rsocket.frame.FrameHeaderCodec;
import io.rsocket.frame.FrameType;
import io.rsocket.frame.RequestNFrameCodec;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * RSocket's view of a connection: each frame is one message. Any thread may call the methods of
 * {@link DuplexConnection}, and only the loop the others.
 */
final class FrameConnection implements DuplexConnection {
  private static final System.Logger LOG = System.getLogger(FrameConnection.class.getPackageName());

  private final Connection connection;
  private final RSocketOptions options;
  private final boolean client;
  private final int maxSentBytes;
  private final Runnable wakeUp;
  private final FrameSender sender;
  private final FrameReceiver receiver;
  private final Pacing pacing;
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private volatile boolean closing;
  private volatile @Nullable RdmaException failure;
  private boolean failed;

  @SuppressWarnings("NullAway") // Nothing calls back before the constructor has returned.
  FrameConnection(Connection connection, RSocketOptions options, boolean client) {
    this.connection = connection;
    this.options = options;
    this.client = client;
    maxSentBytes = connection.maxMessageBytes();
    wakeUp = connection.trigger(this::advance);
    pacing = new Pacing(client, this::request);
    receiver = new FrameReceiver(options.maxQueuedBytes, wakeUp);
    sender = new FrameSender(connection, options, pacing::onSent, wakeUp);
  }

  @Override
  public void sendFrame(int streamId, ByteBuf frame) {
    if (closing) {
      frame.release();
    } else if (frame.readableBytes() > maxSentBytes) {
      refuseToSend(streamId, frame);
    } else if (!sender.send(frame)) {
      fail(overflow("for the peer to take them: send more slowly"));
    }
  }

  @Override
  public void sendErrorAndClose(RSocketErrorException error) {
    sendFrame(0, ErrorFrameCodec.encode(alloc(), 0, error));
    dispose();
  }

  @Override
  public Flux<ByteBuf> receive() {
    return receiver;
  }

  @Override
  public ByteBufAllocator alloc() {
    return options.allocator;
  }

  /** Unresolved, since an shm name is no host. */
  @Override
  public SocketAddress remoteAddress() {
    return InetSocketAddress.createUnresolved(
        connection.remoteAddress().host(), Math.max(0, connection.remoteAddress().port()));
  }

  /** Completes also after a loss, as with TCP: RSocket's resumption takes an error for a fault. */
  @Override
  public Mono<Void> onClose() {
    return closed.asMono();
  }

  /** Closes once the frames that wait have been sent. */
  @Override
  public void dispose() {
    closing = true;
    wakeUp.run();
  }

  @Override
  public boolean isDisposed() {
    return closing;
  }

  @Override
  public String toString() {
    return "RSocket connection " + (client ? "to " : "from ") + connection.remoteAddress();
  }

  void onMessage(DirectBuffer buffer, int offset, int length) {
    if (length < FrameHeaderCodec.size()) {
      fail(
          new RdmaException(
              Reason.PROTOCOL_VIOLATION,
              "A message is no RSocket frame: use RSocket at both ends"));
      return;
    }
    if (failure != null) {
      return;
    }
    int kept = Math.min(length, options.maxFrameLength);
    ByteBuf frame = alloc().ioBuffer(kept, kept);
    buffer.getBytes(offset, frame.writerIndex(kept).nioBuffer(), kept);
    try {
      if (kept < length) {
        refuseToReceive(frame, length);
      } else if (pacing.onReceived(frame) && !receiver.deliver(frame)) {
        fail(overflow("for RSocket to take them: accept the set-up sooner"));
      }
    } finally {
      frame.release();
    }
  }

  /** Does whatever waits for the loop or for credits. */
  void advance() {
    boolean wasClosing = closing;
    RdmaException cause = failure;
    if (cause != null && !failed) {
      failed = true;
      receiver.add(
          ErrorFrameCodec.encode(alloc(), 0, new ConnectionErrorException(cause.getMessage())));
      connection.abort(cause);
    }
    if (sender.drain() && wasClosing && !failed) {
      connection.close();
    }
    receiver.drain();
  }

  void onClosed(@Nullable RdmaException cause) {
    closing = true;
    if (cause != null) {
      // RSocket reports every loss as one ClosedChannelException, so the cause shows only here.
      LOG.log(Level.INFO, "The {0} failed: {1}", this, cause.getMessage());
    }
    try {
      sender.end();
      receiver.end();
    } finally {
      closed.tryEmitEmpty();
    }
  }

  private void request(int streamId, int count) {
    receiver.add(RequestNFrameCodec.encode(alloc(), streamId, count));
  }

  /** RSocket itself refuses what exceeds maxFrameLength, but cannot know the peer's limit. */
  private void refuseToSend(int streamId, ByteBuf frame) {
    RdmaException cause =
        tooLarge(frame.readableBytes(), maxSentBytes, "maxMessageBytes at both ends");
    boolean unanswered = nativeFrameType(frame) == FrameType.REQUEST_FNF;
    frame.release();
    if (unanswered && !pacing.isResumable()) {
      throw cause; // RSocket passes it to the call's subscriber.
    }
    failStream(streamId, cause);
  }

  private void refuseToReceive(ByteBuf start, int length) {
    RdmaException cause = tooLarge(length, options.maxFrameLength, "the receiver's maxFrameLength");
    failStream(nativeFrameType(start) == FrameType.REQUEST_FNF ? 0 : streamId(start), cause);
  }

  /** Gives the stream's requester an error and its responder a cancel, as if from each other. */
  private void failStream(int streamId, RdmaException cause) {
    if (streamId == 0 || pacing.isResumable()) {
      fail(cause);
      return;
    }
    ByteBuf error =
        ErrorFrameCodec.encode(alloc(), streamId, new CanceledException(cause.getMessage()));
    ByteBuf cancel = CancelFrameCodec.encode(alloc(), streamId);
    boolean requester = pacing.isRequester(streamId);
    sendFrame(streamId, requester ? cancel : error);
    receiver.add(requester ? error : cancel);
  }

  private void fail(RdmaException cause) {
    if (failure == null) {
      failure = cause;
    }
    dispose();
  }

  private RdmaException overflow(String remedy) {
    return new RdmaException(
        Reason.LIMIT_REACHED,
        "More than %d bytes of RSocket frames wait %s, or raise maxQueuedBytes"
            .formatted(options.maxQueuedBytes, remedy));
  }

  private static RdmaException tooLarge(int length, int limit, String setting) {
    return new RdmaException(
        Reason.MESSAGE_TOO_LARGE,
        "A frame of %d bytes exceeds the limit of %d: turn on fragmentation, or raise %s"
            .formatted(length, limit, setting));
  }
}
