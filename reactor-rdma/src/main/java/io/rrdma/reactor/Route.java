package io.rrdma.reactor;

import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.verbs.report.Text;
import java.util.Objects;

/**
 * A named operation with the codecs of what it takes and gives. Both ends make the same route, best
 * once, as a constant. Immutable.
 */
public final class Route<I, O> {
  final RouteSpec<I, O> spec;
  private final String name;

  private Route(String name, Codec<I> input, Codec<O> output) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("A route's name is blank: give it one such as 'greet'");
    }
    this.name = name.strip();
    spec =
        new RouteSpec<>(
            "route '" + Text.printable(this.name) + "'",
            CallFrames.routeId(this.name),
            StandardCodecs.formatOf(Objects.requireNonNull(input, "input")),
            StandardCodecs.formatOf(Objects.requireNonNull(output, "output")));
  }

  /**
   * A route for requests, streams, uploads or duplex calls. Spaces around the name do not count.
   */
  public static <I, O> Route<I, O> of(String name, Codec<I> input, Codec<O> output) {
    return new Route<>(name, input, output);
  }

  /** A route with no reply, for {@link Caller#send}. */
  public static <I> Route<I, Void> of(String name, Codec<I> input) {
    return new Route<>(name, input, StandardCodecs.NONE);
  }

  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return spec.label();
  }
}
