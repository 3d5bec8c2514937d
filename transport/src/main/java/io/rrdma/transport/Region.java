package io.rrdma.transport;

import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;

/** Local memory for one-sided operations. No peer can reach it until a range is granted. */
public sealed interface Region extends AutoCloseable permits LocalRegion {
  /** The bytes. Once an allocated or mapped region is freed, using them throws. */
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
