package io.rrdma.lab;

import io.rrdma.transport.Connection;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Library;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * What the driver itself says about a connection's queue pair.
 *
 * @param ackTimeout the n of 4.096 microseconds times 2^n
 */
record QueuePairWay(int gidIndex, int mtu, int trafficClass, int ackTimeout) {
  private static final Library VERBS = new Library("libibverbs.so.1", "libibverbs1", "libibverbs");

  /** IBV_QP_AV, IBV_QP_PATH_MTU and IBV_QP_TIMEOUT. */
  private static final int MASK = 7 << 7;

  // Offsets in ibv_qp_attr.
  private static final int PATH_MTU = 8;
  private static final int GID_INDEX = 76;
  private static final int TRAFFIC_CLASS = 78;
  private static final int TIMEOUT = 130;

  /** No API leads from a connection to its {@code ibv_qp}. */
  static QueuePairWay of(Connection connection) {
    Object at = connection;
    for (String name : List.of("life", "opening", "id", "queuePair", "control", "handle")) {
      Field field =
          ReflectionSupport.findFields(
                  at.getClass(), f -> f.getName().equals(name), HierarchyTraversalMode.BOTTOM_UP)
              .getFirst();
      at = ReflectionSupport.tryToReadFieldValue(field, at).getOrThrow(IllegalStateException::new);
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = arena.allocate(256, 8);
      long creation = arena.allocate(256, 8).address();
      VERBS
          .call("ibv_query_qp", ((Handle) at).address(), attributes.address(), MASK, creation)
          .check("query the queue pair");
      IntUnaryOperator read = offset -> attributes.get(ValueLayout.JAVA_BYTE, offset) & 0xff;
      return new QueuePairWay(
          read.applyAsInt(GID_INDEX),
          128 << read.applyAsInt(PATH_MTU),
          read.applyAsInt(TRAFFIC_CLASS),
          read.applyAsInt(TIMEOUT));
    }
  }
}
