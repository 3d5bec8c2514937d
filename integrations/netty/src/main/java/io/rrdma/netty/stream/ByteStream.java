package io.rrdma.netty.stream;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.ChannelConfig;
import io.rrdma.netty.stream.StreamFormat.Salute;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream on a connection. Like a socket in the kernel, it outlives its channel until the
 * peer has all that was written.
 *
 * <p>It never pauses its connection, whose window would also hold back the stream's end. The end
 * that is told of a close closes the connection, since it then knows that nothing is lost.
 */
public final class ByteStream implements ConnectionHandler, StreamLoop.Lingering {
  private static final long FIRST_PAUSE_NS = MILLISECONDS.toNanos(5);
  private static final long LONGEST_PAUSE_NS = MILLISECONDS.toNanos(1000);

  final StreamLoop home;
  final StreamOutput output;
  private final StreamSetUp setUp;
  private final StreamOwner owner;
  private final StreamWindow window;
  private final long silenceNs;
  private final LoopTimer redial;
  private final LoopTimer linger;
  private final UnsafeBuffer limit = new UnsafeBuffer(new byte[Long.BYTES]);
  private @Nullable Connection connection;
  private @Nullable RdmaException failure;
  private long pauseNs = FIRST_PAUSE_NS;
  private long answeredNs = System.nanoTime();
  private boolean established;
  private boolean greeted;
  private boolean owesLimit;
  private boolean inputEnded;
  private boolean peerClosed;
  private boolean closed;
  private boolean lingering;

  public ByteStream(StreamLoop home, ChannelConfig config, StreamSetUp setUp, StreamOwner owner) {
    this.home = home;
    this.setUp = setUp;
    this.owner = owner;
    output = new StreamOutput(home.outgoing, new ByteChunks(config, home.targets));
    window = new StreamWindow(setUp.windowBytes());
    silenceNs = Math.min(NANOSECONDS.convert(setUp.silence()), Long.MAX_VALUE / 4);
    redial = home.loop.timer(this::open);
    linger = home.loop.timer(this::reset);
  }

  /** Makes the connection. The owner hears how that ends, maybe before this returns. */
  public void open() {
    home.streams.add(this);
    try {
      connection = setUp.connector().apply(this);
    } catch (RdmaException e) {
      end(e);
    }
  }

  /** Ends the output behind the bytes that it has taken. */
  public void shutDownOutput() {
    output.end(false);
  }

  /** Ends both directions. The bytes that it has taken are still delivered. */
  public void close() {
    closed = true;
    if (!greeted && output.isUnused()) {
      output.end(true);
      forget();
      if (connection != null) {
        connection.close();
      }
    } else if (!lingering && home.streams.contains(this)) {
      lingering = true;
      ExitWait.begin();
      linger.set(silenceNs);
      output.end(true);
    }
  }

  /** Ends it at once. The peer sees a reset. */
  @Override
  public void reset() {
    abort(new RdmaException(Reason.CONNECTION_LOST, "its Netty channel was reset"));
  }

  /** Ends it at once, and tells the peer why. The owner hears nothing more. */
  public void abort(RdmaException cause) {
    closed = true;
    forget();
    if (connection != null) {
      connection.abort(cause);
    }
  }

  @Override
  public void onConnected(Connection opened) {
    established = true;
    opened.allowSilence(setUp.silence());
    if (!setUp.accepted()) {
      greet(opened);
    }
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    home.onAwake();
    try {
      if (greeted && stream == StreamFormat.DATA && length > 0 && !inputEnded) {
        window.onReceived(length);
      } else {
        onControl(from, stream, buffer, offset, length);
        return;
      }
    } catch (RdmaException violation) {
      from.abort(violation);
      return;
    }
    if (!closed) {
      owner.onBytes(buffer, offset, length);
    }
  }

  @Override
  public void onWritable(Connection writable) {
    sendLimit();
    onProgress();
    onRoom();
  }

  @Override
  public void onClosed(Connection ended, @Nullable RdmaException cause) {
    connection = null;
    if (peerClosed || (closed && established)) {
      forget();
    } else if (cause != null && !established && mayTryAgain(cause)) {
      redial.set(pauseNs);
      pauseNs = Math.min(2 * pauseNs, LONGEST_PAUSE_NS);
      if (cause.reason() == Reason.QUEUE_FULL && !closed) {
        owner.onQueued(ended);
      }
    } else {
      end(explain(ended, cause));
    }
  }

  /** Why it has ended abruptly, if it has. */
  @Nullable RdmaException failure() {
    return failure;
  }

  /** Whether the peer has closed its channel, so that nobody reads what is sent. */
  boolean isPeerClosed() {
    return peerClosed;
  }

  /** Whether its connection is ending, for a cause that is still to be heard. */
  boolean isFailing() {
    return established && !peerClosed && (connection == null || !connection.isOpen());
  }

  /** The pipeline has taken so many bytes. */
  void onConsumed(int bytes) {
    if (window.onConsumed(bytes)) {
      owesLimit = true;
      sendLimit();
    }
  }

  private void onControl(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    if (!greeted) {
      Salute peer = Salute.decode(!setUp.accepted(), stream, buffer, offset, length);
      greeted = true;
      output.onLimit(peer.window());
      if (setUp.accepted()) {
        greet(from);
      }
      if (!closed) {
        owner.onOpen(from, peer.clientPort(), peer.serverPort());
      }
    } else if (stream == StreamFormat.LIMIT && length == Long.BYTES) {
      output.onLimit(buffer.getLong(offset, LITTLE_ENDIAN));
    } else if (stream != StreamFormat.DATA || length > 0 || peerClosed) {
      throw StreamFormat.violation("A Netty channel was sent a message that it does not expect");
    } else if (inputEnded) {
      peerClosed = true;
      output.drop();
      from.close();
    } else {
      inputEnded = true;
      if (!closed) {
        owner.onEnd();
      }
    }
    onRoom();
  }

  /** A new connection has room for its first message. */
  private void greet(Connection opened) {
    UnsafeBuffer bytes =
        new Salute(setUp.accepted(), setUp.clientPort(), setUp.serverPort(), window.size())
            .encode();
    if (opened.offer(StreamFormat.GREETING, bytes, 0, bytes.capacity()) == OfferResult.ACCEPTED) {
      output.attach(opened);
      output.pump();
      output.flush();
    }
  }

  private void sendLimit() {
    if (owesLimit && connection != null) {
      limit.putLong(0, window.limit(), LITTLE_ENDIAN);
      owesLimit =
          connection.offer(StreamFormat.LIMIT, limit, 0, Long.BYTES) == OfferResult.BACK_PRESSURED;
    }
  }

  private void onProgress() {
    home.progress++;
    if (lingering) {
      linger.set(silenceNs);
    }
  }

  private void onRoom() {
    if (output.pump()) {
      onProgress();
    }
    if (output.unblock() && !closed) {
      owner.onRoom();
    }
  }

  /** The channel's own time-out bounds a connect, and not the transport's. */
  private boolean mayTryAgain(RdmaException cause) {
    long nowNs = System.nanoTime();
    answeredNs = cause.reason() == Reason.QUEUE_FULL ? nowNs : answeredNs;
    return !setUp.accepted()
        && home.streams.contains(this)
        && (cause.reason() == Reason.QUEUE_FULL || cause.reason() == Reason.TIMED_OUT)
        && nowNs - answeredNs < silenceNs;
  }

  private RdmaException explain(Connection ended, @Nullable RdmaException cause) {
    RdmaException why =
        cause != null
            ? cause
            : new RdmaException(
                Reason.CONNECTION_LOST, ended.remoteAddress() + " closed the connection");
    if (greeted || !established || setUp.accepted()) {
      return why;
    }
    return new RdmaException(
        why.reason(),
        "%s did not answer as a Netty channel: check that it is an RdmaServerSocketChannel. %s"
            .formatted(ended.remoteAddress(), why.getMessage()),
        why);
  }

  private void end(RdmaException cause) {
    failure = cause;
    forget();
    if (!closed) {
      owner.onLost(cause);
    }
  }

  private void forget() {
    home.streams.remove(this);
    redial.cancel();
    linger.cancel();
    if (lingering) {
      lingering = false;
      ExitWait.end();
    }
    output.drop();
  }
}
