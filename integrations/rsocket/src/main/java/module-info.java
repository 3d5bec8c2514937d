import org.jspecify.annotations.NullMarked;

/** An RSocket transport on any engine. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.rrdma.rsocket {
  requires transitive io.netty.buffer;
  requires transitive io.rrdma.reactor;
  requires transitive rsocket.core;
  requires io.netty.common;

  exports io.rrdma.reactor.rsocket;
}
