import org.jspecify.annotations.NullMarked;

/** A Netty channel on any engine. */
@NullMarked
@SuppressWarnings("requires-automatic")
module io.rrdma.netty {
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires transitive io.rrdma.transport;
  requires static io.grpc;
  requires static io.grpc.netty;
  requires static io.netty.resolver;
  requires static org.reactivestreams;
  requires static reactor.core;
  requires static reactor.netty.core;

  exports io.rrdma.netty;
  exports io.rrdma.netty.grpc;
  exports io.rrdma.netty.reactor;
}
