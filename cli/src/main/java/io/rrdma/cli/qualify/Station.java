package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.TransportOptions;
import io.rrdma.cli.doctor.HostChecks;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Region;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** One end's transport, which the thread of the run polls whenever it waits for anything. */
final class Station {
  private static final Duration NAP = Duration.ofMillis(20);

  /** Keeps the completion queue small, so that a run fits 8 MiB of locked memory. */
  private static final int CONNECTIONS = 16;

  /** Longer than any one call that blocks, such as finding a route. */
  private static final Duration GRACE = Duration.ofSeconds(15);

  private static final List<Counter> IN_USE =
      List.of(Counter.CONNECTIONS, Counter.SEND_BUFFERS_IN_USE, Counter.REASSEMBLY_BYTES);

  final TransportOptions options;
  final Duration timeout;
  private final List<Region> regions = new ArrayList<>();
  private final long pinnedAtFirst = pinnedKib();
  private Transport transport;
  private volatile long turnedNs = System.nanoTime();

  Station(TransportOptions options, Duration timeout) {
    this.options = options;
    this.timeout = timeout;
    transport = TransportOptions.configured(() -> build(options));
  }

  static void require(boolean condition, String failure) {
    if (!condition) {
      throw new CommandFailure(failure);
    }
  }

  Transport transport() {
    return transport;
  }

  /** Memory that {@link #tearDown} closes. It is pinned only while a connection uses it. */
  Region allocate(int bytes) {
    regions.add(transport.allocate(bytes));
    return regions.getLast();
  }

  /** Polls until something is done, and returns false if the time is over first. */
  boolean within(Duration limit, BooleanSupplier done) {
    long startNs = System.nanoTime();
    turnedNs = startNs;
    while (!done.getAsBoolean()) {
      if (turnedNs - startNs >= limit.toNanos()) {
        return false;
      }
      transport.poll(NAP);
      turnedNs = System.nanoTime();
    }
    return true;
  }

  void pause(Duration time) {
    var _ = within(time, () -> false);
  }

  /** Closes the transport, whose connections have ended, starts another, and says what was left. */
  List<String> tearDown() {
    List<String> left = new ArrayList<>();
    var _ = within(timeout, () -> levels(IN_USE.stream()).isEmpty());
    left.addAll(levels(IN_USE.stream()));
    for (Region region : regions) {
      try {
        region.close();
      } catch (RdmaException e) {
        left.add("a region (" + e.getMessage() + ")");
      }
    }
    regions.clear();
    transport.close();
    left.addAll(levels(Stream.of(Counter.values()).filter(Counter::isLevel)));
    transport = build(options);
    if (!within(timeout, () -> pinnedKib() <= pinnedAtFirst)) {
      left.add(pinnedKib() - pinnedAtFirst + " KiB that the kernel keeps pinned");
    }
    return left;
  }

  /**
   * Runs the work on a thread of its own, and closes the transport. A call into a driver may never
   * return, so this gives up on a thread that has stopped polling.
   */
  void supervise(Runnable work) throws InterruptedException {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              try {
                work.run();
              } finally {
                transport.close();
              }
            },
            true);
    Thread thread = Thread.ofPlatform().name("rrdma-qualify").daemon().start(task);
    long patienceNs = timeout.plus(GRACE).toNanos();
    while (!thread.join(GRACE)) {
      if (System.nanoTime() - turnedNs > patienceNs) {
        throw new CommandFailure(
            "This end is stuck in " + Stream.of(thread.getStackTrace()).limit(12).toList());
      }
    }
    if (task.state() == FutureTask.State.FAILED) {
      throw task.exceptionNow() instanceof RuntimeException known
          ? known
          : RdmaException.of(task.exceptionNow());
    }
  }

  private List<String> levels(Stream<Counter> counters) {
    return counters
        .filter(counter -> transport.count(counter) != 0)
        .map(counter -> counter + " is " + transport.count(counter))
        .toList();
  }

  private static Transport build(TransportOptions options) {
    return Transport.builder()
        .maxConnections(CONNECTIONS)
        .properties(options.properties())
        .threading(Threading.CALLER)
        .loops(1)
        .build();
  }

  /** The kernel's own count of what devices have pinned, or 0 if it keeps none. */
  private static long pinnedKib() {
    try {
      return Long.parseLong(HostChecks.field(Path.of("/proc/self/status"), "VmPin:"));
    } catch (IOException _) {
      return 0;
    }
  }
}
