package io.rrdma.bench.compare;

import io.rrdma.bench.subject.Job;
import io.rrdma.cli.console.Sizes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job of ours beside others.
 *
 * @param group a name that selects several comparisons
 * @param rivals the ratio is taken against the best of these
 * @param context measured only to be shown
 * @param target the highest ratio of times, or the lowest ratio of rates, that we aim for
 */
record Comparison(
    String name,
    String group,
    String title,
    Job ours,
    List<Job> rivals,
    List<Job> context,
    @Nullable Double target) {
  static Comparison row(
      String name, String group, String title, Job ours, @Nullable Double target, String... peers) {
    return new Comparison(
        name, group, title, ours, Stream.of(peers).map(ours::forPeer).toList(), List.of(), target);
  }

  Comparison withoutContext() {
    return new Comparison(name, group, title, ours, rivals, List.of(), target);
  }

  /** The same job, against another build of the library in place of the peers. */
  Comparison besideBuild(Path jars) {
    return new Comparison(
        name, group, title, ours, List.of(ours.withBuild(jars.toString())), List.of(), null);
  }

  /** Ours, then the rivals, then the context. */
  List<Job> jobs() {
    return Stream.of(List.of(ours), rivals, context).flatMap(List::stream).toList();
  }

  String heading() {
    return title
        + (ours.engine().isEmpty() ? "" : ", " + ours.engine())
        + ", "
        + Sizes.format(ours.size());
  }

  Comparison beside(String... peers) {
    return new Comparison(
        name, group, title, ours, rivals, Stream.of(peers).map(ours::forPeer).toList(), target);
  }

  /** Takes the ratio against another job of ours. */
  Comparison against(Job baseline) {
    return new Comparison(name, group, title, ours, List.of(baseline), context, target);
  }
}
