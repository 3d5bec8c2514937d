package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.doctor.DevicePath;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One program's result between the same two hosts.
 *
 * @param command the client's, if it was started
 * @param problem why there is no figure
 */
record PerftestRun(
    String program,
    @Nullable String command,
    @Nullable Long roundTripP50Ns,
    @Nullable Long bytesPerSecond,
    @Nullable String problem) {

  /** The server does not say when it listens, so a client that fails is started again. */
  private static final int TRIES = 8;

  /**
   * The two programs connect a second time for their data, and the client does not wait until its
   * server listens for that. Neither recovers, so both are started again.
   */
  private static final int PAIRS = 4;

  private static final String FAILED = "failed: ";

  private static final Duration HEAD_START = Duration.ofMillis(400);

  static PerftestRun not(Perftest program, String why) {
    return new PerftestRun(program.file(), null, null, null, why);
  }

  static PerftestRun of(Circuit main, DevicePath path, Perftest.Job job, Duration limit) {
    Perftest program = job.program();
    if (!program.isInstalled()) {
      return not(program, "not installed on the client (Debian: apt-get install perftest)");
    }
    PerftestRun run = runPair(main, path, job, limit);
    for (int pairs = 1; pairs < PAIRS && run.hasFailed(); pairs++) {
      run = runPair(main, path, job, limit);
    }
    return run;
  }

  private boolean hasFailed() {
    return problem != null && problem.startsWith(FAILED);
  }

  private static PerftestRun runPair(
      Circuit main, DevicePath path, Perftest.Job job, Duration limit) {
    Perftest program = job.program();
    try {
      int port = main.ask(Order.START_PERFTEST, job, Integer.class);
      List<String> command = job.command(path, port, main.station.options);
      command.add(main.connection.remoteAddress().host());
      PerftestRun run = tryTo(main.station, program, command, limit);
      String theirs = main.ask(Order.STOP_PERFTEST, true, String.class);
      return run.problem == null || theirs.isEmpty()
          ? run
          : new PerftestRun(
              run.program, run.command, null, null, run.problem + ". Its server: " + theirs);
    } catch (CommandFailure | RdmaException e) {
      return not(program, String.valueOf(e.getMessage()));
    }
  }

  private static PerftestRun tryTo(
      Station station, Perftest program, List<String> command, Duration limit) {
    String line = String.join(" ", command);
    for (int tries = 1; ; tries++) {
      station.pause(HEAD_START);
      try (Offspring client = new Offspring(command)) {
        boolean ended = station.within(limit, () -> !client.isAlive());
        Long figure = client.succeeded() ? program.figure(client.output()) : null;
        if (figure != null) {
          return program == Perftest.IB_SEND_LAT
              ? new PerftestRun(program.file(), line, figure, null, null)
              : new PerftestRun(program.file(), line, null, figure, null);
        }
        if (!ended
            || tries == TRIES
            || !client.output().contains("Unable to perform rdma_client")) {
          String how = ended ? FAILED + client.lastWords() : "did not end in time";
          return new PerftestRun(program.file(), line, null, null, how);
        }
      }
    }
  }
}
