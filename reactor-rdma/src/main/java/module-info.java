import org.jspecify.annotations.NullMarked;

/** Calls and streams as {@code Mono} and {@code Flux}. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.rrdma.reactor {
  requires transitive io.rrdma.transport;
  requires transitive org.reactivestreams;
  requires transitive reactor.core;
  requires static io.netty.buffer;
  requires static io.netty.common;
  requires static micrometer.core;
  requires static reactor.blockhound;
  requires static rsocket.core;

  exports io.rrdma.reactor;
  exports io.rrdma.reactor.micrometer;
  exports io.rrdma.reactor.rsocket;
}
