package io.rrdma.cli.pingpong;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Sizes;
import io.rrdma.verbs.QueuePair;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** One subcommand for each of rdma-core's programs. */
@Command(
    name = "pingpong",
    description = "Bounce messages between queue pairs. Talks to rdma-core's ibv_*_pingpong.",
    subcommands = {
      Pingpong.Rc.class,
      Pingpong.Uc.class,
      Pingpong.Ud.class,
      Pingpong.Srq.class,
      Pingpong.Xsrq.class
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Pingpong {
  /** What all but xsrq share. */
  abstract static class Timed implements Callable<Integer> {
    @Mixin Options options;

    @Option(
        names = {"-n", "--iters"},
        converter = Sizes.Count.class,
        description = "Round trips (1000).")
    long iterations = 1000;

    @Option(
        names = {"-r", "--rx-depth"},
        description = "Receives kept posted (500).")
    int receiveDepth = 500;

    @Option(
        names = {"-c", "--chk"},
        description = "Check the received bytes, on the server.")
    boolean check;

    abstract Rally.Shape shape();

    @Override
    public Integer call() throws IOException, InterruptedException {
      if (iterations < 1 || receiveDepth < 1) {
        throw CommandFailure.usage("--iters and --rx-depth must be at least 1");
      }
      Rally.Shape shape = shape();
      int size = options.size(shape.type() == QueuePair.Type.UD ? 1024 : 4096);
      try (Court court = new Court(options, size, receiveDepth + shape.queuePairs())) {
        new Rally(court, shape, receiveDepth).play(iterations, check);
      }
      return 0;
    }
  }

  @Command(name = "rc", description = "Over a reliable connection.")
  static final class Rc extends Timed {
    @Option(
        names = {"-N", "--new_send"},
        description = "Post with ibv_wr_*.")
    private boolean batches;

    @Override
    Rally.Shape shape() {
      return new Rally.Shape(QueuePair.Type.RC, 1, false, batches);
    }
  }

  @Command(name = "uc", description = "Over an unreliable connection.")
  static final class Uc extends Timed {
    @Override
    Rally.Shape shape() {
      return new Rally.Shape(QueuePair.Type.UC, 1, false, false);
    }
  }

  @Command(name = "ud", description = "As datagrams, of 1024 bytes by default.")
  static final class Ud extends Timed {
    @Override
    Rally.Shape shape() {
      return new Rally.Shape(QueuePair.Type.UD, 1, false, false);
    }
  }

  @Command(name = "srq", description = "Over many connections that share a receive queue.")
  static final class Srq extends Timed {
    @Option(
        names = {"-q", "--num-qp"},
        description = "Queue pairs (16). They share the round trips.")
    private int queuePairs = 16;

    @Override
    Rally.Shape shape() {
      if (queuePairs < 1 || queuePairs >= Rally.SHARED_RECORDS || queuePairs > receiveDepth) {
        throw CommandFailure.usage("--num-qp must be from 1 to 255, and at most --rx-depth");
      }
      return new Rally.Shape(QueuePair.Type.RC, queuePairs, true, false);
    }
  }

  @Command(name = "xsrq", description = "Over XRC, with clients that share one host and domain.")
  static final class Xsrq implements Callable<Integer> {
    @Mixin private Options options;

    @Option(
        names = {"-c", "--clients"},
        description = "Clients that the server waits for (1).")
    private int clients = 1;

    @Option(
        names = {"-n", "--num_tests"},
        description = "Round trips with each client (5).")
    private int rounds = 5;

    @Option(names = "--domain", description = "The XRC domain's file (/tmp/xrc_domain).")
    private Path domain = Path.of("/tmp/xrc_domain");

    @Override
    public Integer call() throws IOException, InterruptedException {
      if (clients < 1 || clients > 1024 || rounds < 1) {
        throw CommandFailure.usage("--clients must be from 1 to 1024, and --num_tests at least 1");
      }
      int peers = options.isServer() ? clients : 1;
      try (Court court = new Court(options, options.size(4096), XrcRally.completions(peers))) {
        new XrcRally(court, domain, peers).play(rounds);
      }
      return 0;
    }
  }
}
