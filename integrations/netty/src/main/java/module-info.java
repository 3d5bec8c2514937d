import org.jspecify.annotations.NullMarked;

/** A Netty channel on any engine. */
@NullMarked
module io.rrdma.netty {
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires transitive io.rrdma.transport;

  exports io.rrdma.netty;
}
