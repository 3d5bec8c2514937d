import org.jspecify.annotations.NullMarked;

/** Connection management for every engine. */
@NullMarked
module io.rrdma.cm {
  requires transitive io.rrdma.verbs;

  exports io.rrdma.cm;

  provides io.rrdma.verbs.engine.Engine with
      io.rrdma.cm.rdmacm.RdmaEngine;
}
