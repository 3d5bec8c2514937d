import org.jspecify.annotations.NullMarked;

/** Messages and one-sided operations over verbs, with no garbage. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.rrdma.transport {
  requires transitive io.rrdma.cm;
  requires transitive org.agrona;
  requires com.lmax.disruptor;
  requires jdk.jfr;
  requires jdk.management;

  exports io.rrdma.transport;
  exports io.rrdma.transport.loop;
  exports io.rrdma.transport.quota;
  exports io.rrdma.transport.settings;
  exports io.rrdma.transport.tls;
}
