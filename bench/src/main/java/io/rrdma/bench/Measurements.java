package io.rrdma.bench;

import io.rrdma.bench.subject.Workload;
import picocli.CommandLine.Command;

/** The subcommands that measure one workload each. */
final class Measurements {
  private Measurements() {}

  @Command(name = "latency", description = "Round trips, one at a time.")
  static final class Latency extends MeasureCommand {
    Latency() {
      super(Workload.LATENCY);
    }
  }

  @Command(
      name = "block",
      description = "Round trips with block() from an application thread (--api flux).")
  static final class Block extends MeasureCommand {
    Block() {
      super(Workload.BLOCK);
    }
  }

  @Command(name = "paused", description = "As block, with a pause of 1 ms after each reply.")
  static final class Paused extends MeasureCommand {
    Paused() {
      super(Workload.PAUSED);
    }
  }

  @Command(
      name = "threads",
      description = "As block, from 8 threads or --depth. More than 64 are virtual.")
  static final class Threads extends MeasureCommand {
    Threads() {
      super(Workload.THREADS);
    }
  }

  @Command(name = "arrivals", description = "As load, from an application thread (--api flux).")
  static final class FixedArrivals extends MeasureCommand {
    FixedArrivals() {
      super(Workload.ARRIVALS);
    }
  }

  @Command(
      name = "loan",
      description = "Round trips of messages that are claimed in place, and only numbered.")
  static final class Lending extends MeasureCommand {
    Lending() {
      super(Workload.LOAN);
    }
  }

  @Command(
      name = "load",
      description = "Round trips at a fixed rate, each timed from when it was due.")
  static final class Load extends MeasureCommand {
    Load() {
      super(Workload.LOAD);
    }
  }

  @Command(name = "pipeline", description = "Round trips, 64 in flight.")
  static final class Pipeline extends MeasureCommand {
    Pipeline() {
      super(Workload.PIPELINE);
    }
  }

  @Command(
      name = "stream",
      description = "Messages from the server, as fast as the client takes them.")
  static final class Stream extends MeasureCommand {
    Stream() {
      super(Workload.STREAM);
    }
  }

  @Command(name = "read", description = "One-sided reads of the server's memory.")
  static final class Read extends MeasureCommand {
    Read() {
      super(Workload.READ);
    }
  }

  @Command(name = "write", description = "One-sided writes to the server's memory.")
  static final class Write extends MeasureCommand {
    Write() {
      super(Workload.WRITE);
    }
  }
}
