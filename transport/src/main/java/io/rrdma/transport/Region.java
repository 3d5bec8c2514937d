package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;

/** Local memory for one-sided operations. No peer can reach it until a range is granted. */
public interface Region extends AutoCloseable {
  /**
   * The bytes. Once an allocated or mapped region is freed, using them throws. An Agrona buffer
   * that still wraps them, or their address, does not crash the JVM: it shows zeros or stale bytes,
   * and no longer reaches the file. Its addresses pass to a later region once the collector finds
   * no segment or {@code ByteBuffer} of it, or thousands of closed regions (or 64 GiB) wait for
   * that.
   */
  MemorySegment memory();

  /**
   * Starts to open a range to the peer, on the connection's loop. The token comes back in {@link
   * ConnectionHandler#onGranted} or {@link ConnectionHandler#onFailure}.
   *
   * @return {@link OfferResult#BACK_PRESSURED} only before the connection is established
   */
  OfferResult grant(Connection connection, long offset, long length, Access access, long token);

  /**
   * Frees the region. Any thread may call.
   *
   * @throws RdmaException with reason {@code IN_USE} while it has a grant or an operation
   */
  @Override
  void close();
}
