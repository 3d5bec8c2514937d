import org.jspecify.annotations.NullMarked;

/** Connection management for every engine. */
@NullMarked
module io.rrdma.cm {
  requires transitive io.rrdma.verbs;

  exports io.rrdma.cm;
}
