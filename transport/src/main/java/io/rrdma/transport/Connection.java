package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.tls.TlsIdentity;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A reliable connection to one peer.
 *
 * <p>The methods that send belong to the connection's loop: call them from a handler, from a task
 * given to {@link #execute}, or with {@link Threading#CALLER} from the thread that polls. Another
 * thread gets an {@link IllegalStateException}. Any thread may call the other methods.
 *
 * <p>Messages and operations leave by the end of the loop's turn. One that is refused with an
 * exception leaves the connection unharmed. With TLS, grants and one-sided operations are refused
 * in that way, unless both ends {@linkplain io.rrdma.transport.tls.Tls#withOneSided allow them}.
 */
public interface Connection extends AutoCloseable {
  /**
   * Sends a message. It is copied, so the buffer is the caller's again on return. Messages of one
   * stream arrive in order; a stream is any number that the two ends agree on. Before the
   * connection is established the result is {@link OfferResult#BACK_PRESSURED}.
   *
   * <p>A buffer that wraps a {@linkplain Region#memory closed region} sends stale bytes.
   *
   * @throws RdmaException if the message is longer than {@link #maxMessageBytes}
   */
  OfferResult offer(int stream, DirectBuffer buffer, int offset, int length);

  /**
   * Sends the first {@code count} buffers, each from 0 to its capacity, as one message. In all else
   * this is like the other {@code offer}.
   */
  OfferResult offer(int stream, DirectBuffer[] parts, int count);

  /**
   * Whether there is room for a message of {@link #maxClaimBytes}. If an open connection has none,
   * {@link ConnectionHandler#onWritable} follows. A stream's large message still holds up that
   * stream, so an offer's own result decides. On the loop.
   */
  boolean isWritable();

  /**
   * Delivers no further message until {@link #resumeReading}, and soon holds the peer back.
   * Heartbeats and sending go on. A connection that this end closes, or that fails, delivers what
   * has arrived, paused or not. On the loop, once established.
   */
  void pauseReading();

  /** Ends a pause. The messages that have waited are delivered in this turn or the next. */
  void resumeReading();

  /**
   * Reserves room for a message of any length, to be filled in place. On shm the peer's handler
   * reads a large one in that very memory. Commit or abort the claim before the next message on
   * this connection, and before the loop's turn ends. For a short message that is in a buffer
   * already, {@link #offer} is faster.
   *
   * @throws RdmaException if the length is more than {@link #maxMessageBytes}
   */
  OfferResult tryClaim(int stream, int length, Claim claim);

  /**
   * Keeps a message, or a range of it, until the loan is released. Call it in {@link
   * ConnectionHandler#onMessage}, with that method's buffer. A large message stays where it is, and
   * a small one is copied.
   *
   * @return false if loans would exceed {@code maxKeptBytes}, or short ones a quarter of the heap.
   *     Nothing is kept then
   * @throws IllegalStateException if the loan still holds a message
   */
  boolean keep(DirectBuffer buffer, int offset, int length, Loan loan);

  /**
   * Like {@link #offer}, but what does not fit the send buffers at once is not copied. If the
   * message is accepted, its bytes must stay unchanged until {@code onReturn} has run on the loop,
   * which may be before this returns. It runs once, also if the connection ends first.
   */
  OfferResult lend(int stream, DirectBuffer buffer, int offset, int length, Runnable onReturn);

  /** Sends what has been offered now, as far as credits allow, and not only when the turn ends. */
  void flush();

  /**
   * Lets offers exceed {@link #maxMessageBytes} by 64 KiB, for the header of a protocol whose users
   * know that limit as their own. On the loop, once established.
   */
  void allowHeadroom();

  /**
   * Drops the peer's large messages beyond so many bytes at once, as for a peer that is not yet
   * admitted. On the loop, once established.
   */
  void limitArriving(long bytes);

  /**
   * Lets the peer be silent for this long, in place of {@code heartbeatTimeout}, unless that is
   * longer. On the loop, once established.
   */
  void allowSilence(Duration timeout);

  /** The loop that owns this connection. */
  Loop loop();

  /**
   * Gives up the stream's large message, if one is only partly sent. The peer never sees it.
   *
   * @return whether there was one
   */
  boolean discard(int stream);

  /**
   * Copies the peer's memory into a local region. The range is the device's until the token comes
   * back. A later message or write may overtake the read.
   */
  OfferResult read(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token);

  /**
   * Copies a local range into the peer's memory. The token only says that the range is free again.
   * A message that is offered after the write arrives after its data.
   */
  OfferResult write(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token);

  /**
   * Replaces an aligned 64-bit word if it has the expected value. The result is the old value. A
   * later message may overtake it.
   */
  OfferResult compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement, long token);

  /**
   * Adds to an aligned 64-bit word. The result is the old value. A later message may overtake it.
   */
  OfferResult fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend, long token);

  /**
   * Whether the device and the peer can do atomics, and TLS allows them. Known once established.
   */
  boolean supportsAtomics();

  /**
   * Runs a task later on the connection's loop.
   *
   * @return false if the command ring is full or the transport is closed
   */
  boolean execute(Runnable task);

  /**
   * Makes a trigger, for work that must not be refused. Running the trigger, on any thread, has the
   * task run later on the connection's loop, unless the transport closes first. Several calls may
   * lead to one run, which sees all that was stored before them.
   */
  Runnable trigger(Runnable task);

  /** Whether the caller is the loop's thread, and so may send. */
  boolean inLoop();

  /** Whether the connection is established and not closing. */
  boolean isOpen();

  /** The longest message that both ends allow. Known once established. */
  int maxMessageBytes();

  /**
   * The longest message that always fits one send. Longer ones are large. Known once established.
   */
  int maxClaimBytes();

  /**
   * The longest message that now reaches the peer's handler without being cut and put together
   * again: the best size for a piece of a byte stream. It grows with the window. On the loop, once
   * established.
   */
  int pieceBytes();

  Address remoteAddress();

  /** This end's address. It is null until the device is known. */
  @Nullable Address localAddress();

  /** The engine that carries the connection, such as {@code shm}. Known once established. */
  String engine();

  /** Why it is that engine, for people. */
  String engineReason();

  /** Whether the connection's messages go through TLS. */
  boolean usesTls();

  /**
   * The peer's verified certificate. It is null without TLS, and for a client of a listener that
   * asks for none. Known once established.
   */
  @Nullable TlsIdentity tlsIdentity();

  /** Keeps an object of the application's with the connection. For the loop's thread. */
  void attach(@Nullable Object attachment);

  @Nullable Object attachment();

  /** Ends the connection without draining. Both handlers get the cause, if the peer still hears. */
  void abort(RdmaException cause);

  /**
   * Refuses new work, delivers what both ends have accepted, and then reports {@link
   * ConnectionHandler#onClosed}. It does not wait.
   */
  @Override
  void close();
}
