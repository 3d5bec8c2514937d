package io.rrdma.cli.topo;

/** One line of {@code topo check}. */
record Check(boolean ok, String message) {
  static Check of(boolean ok, String ifOk, String ifNot) {
    return new Check(ok, ok ? ifOk : ifNot);
  }
}
