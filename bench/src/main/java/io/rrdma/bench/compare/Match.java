package io.rrdma.bench.compare;

import io.rrdma.bench.harness.Contestant;
import io.rrdma.bench.harness.Placement;
import io.rrdma.bench.harness.Sample;
import io.rrdma.bench.subject.Job;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one comparison: its contestants take turns, in an order that reverses with each pair. */
final class Match {
  private final Comparison comparison;
  private final List<Job> jobs;
  private final List<List<Sample>> samples;
  private final boolean[] cold;
  private @Nullable Long bytesPerIdleConnection;

  Match(Comparison comparison) {
    this.comparison = comparison;
    jobs = comparison.jobs();
    samples = Stream.<List<Sample>>generate(ArrayList::new).limit(jobs.size()).toList();
    cold = new boolean[jobs.size()];
  }

  /** Adds pairs that are measured with one new set of processes. */
  void fork(int pairs, Duration length, Placement placement, Consumer<String> progress)
      throws IOException {
    List<Contestant> contestants = new ArrayList<>();
    try {
      for (Job job : jobs) {
        contestants.add(Contestant.start(job, placement, null, progress));
        cold[contestants.size() - 1] |= !contestants.getLast().warm();
      }
      for (int pair = 0; pair < pairs; pair++) {
        boolean forward = samples.getFirst().size() % 2 == 0;
        for (int turn = 0; turn < jobs.size(); turn++) {
          int index = forward ? turn : jobs.size() - 1 - turn;
          samples.get(index).add(contestants.get(index).sample(length, 1));
        }
      }
      int idle = comparison.ours().idleConnections();
      if (idle > 0) {
        bytesPerIdleConnection =
            (contestants.get(0).serverFootprint() - contestants.get(1).serverFootprint()) / idle;
      }
    } finally {
      for (Contestant contestant : contestants) {
        contestant.close();
      }
    }
  }

  Outcome outcome() {
    return Outcome.of(
        comparison,
        IntStream.range(0, jobs.size())
            .mapToObj(i -> Standing.of(jobs.get(i), !cold[i], samples.get(i)))
            .toList(),
        bytesPerIdleConnection);
  }
}
