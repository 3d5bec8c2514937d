import org.jspecify.annotations.NullMarked;

/** Calls and streams as {@code Mono} and {@code Flux}. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.rrdma.reactor {
  requires transitive io.rrdma.transport;
  requires transitive org.reactivestreams;
  requires transitive reactor.core;
  requires static micrometer.commons;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static reactor.blockhound;

  exports io.rrdma.reactor;
  exports io.rrdma.reactor.micrometer;
}
