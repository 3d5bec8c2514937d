package io.rrdma.cli.topo;

import io.rrdma.cli.console.CommandFailure;

/** Failures with the exit code of {@code rdma_topo}. */
final class TopoFailure {
  static final int EXIT_CODE = 100;

  private TopoFailure() {}

  static CommandFailure of(String message) {
    return new CommandFailure(EXIT_CODE, message, null);
  }
}
