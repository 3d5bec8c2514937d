import org.jspecify.annotations.NullMarked;

/** The verbs API and the engines behind it. */
@NullMarked
// The modules that the qualified exports name are built later, and Agrona has no descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module io.rrdma.verbs {
  requires static transitive org.jspecify;
  requires jdk.management;
  requires jdk.net;
  requires org.agrona;

  exports io.rrdma.verbs;
  exports io.rrdma.verbs.report;
  exports io.rrdma.verbs.driver to
      io.rrdma.cm,
      io.rrdma.transport;
  exports io.rrdma.verbs.engine to
      io.rrdma.cm,
      io.rrdma.transport;
  exports io.rrdma.verbs.ffi to
      io.rrdma.cm;
  exports io.rrdma.verbs.ibv to
      io.rrdma.cm;

  uses io.rrdma.verbs.DeviceProvider;
  uses io.rrdma.verbs.engine.Engine;

  provides io.rrdma.verbs.DeviceProvider with
      io.rrdma.verbs.ibv.IbvProvider,
      io.rrdma.verbs.shm.ShmDeviceProvider;
  provides io.rrdma.verbs.engine.Engine with
      io.rrdma.verbs.iwarp.IwarpEngine,
      io.rrdma.verbs.shm.ShmEngine;
}
