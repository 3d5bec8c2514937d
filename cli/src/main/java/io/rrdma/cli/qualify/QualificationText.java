package io.rrdma.cli.qualify;

import io.rrdma.cli.console.Sizes;
import io.rrdma.cli.doctor.DevicePath;
import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.report.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A report for people. Much of it is the other end's text, so every line is made printable. */
final class QualificationText {
  private final List<String> lines = new ArrayList<>();

  private QualificationText() {}

  static List<String> of(Qualification report) {
    QualificationText text = new QualificationText();
    text.add(report);
    return text.lines.stream().map(line -> Text.printable(line.stripTrailing())).toList();
  }

  private void add(Qualification report) {
    lines.add("rrdma qualify " + report.address() + ", at " + report.time());
    row("engine", Objects.requireNonNullElse(report.engine(), "none"));
    end("Client", report.client());
    end("Listener", report.listener());
    heading("Checks");
    for (Qualification.Mark mark : report.checks()) {
      row(mark.name(), "%-11s  %s".formatted(word(mark.status()), mark.detail()));
    }
    heading("Figures");
    trips(report.roundTrip());
    rate("send", report.send());
    if (report.completionsPerSend() != null) {
      row("", number(report.completionsPerSend()) + " completions per send");
    }
    rate("read", report.read());
    report.perftest().forEach(this::perftest);
    heading((report.passed() ? "PASSED: " : "FAILED: ") + tally(report.checks()));
  }

  private void end(String title, @Nullable EndFacts facts) {
    heading(title + (facts == null ? ": unknown" : ""));
    if (facts == null) {
      return;
    }
    row("versions", String.join(", ", facts.versions()));
    row("kernel", facts.kernel() + ", " + facts.processors() + " processor(s)");
    row("locked memory", facts.lockedMemory());
    row("settings", facts.settings().isEmpty() ? "the defaults" : facts.settings().toString());
    DevicePath path = facts.path();
    if (path == null) {
      row("device", Objects.requireNonNullElse(facts.pathProblem(), "none is used"));
      return;
    }
    DeviceAttributes limits = path.attributes();
    row("device", path.text());
    row(
        "hardware",
        "%04x:%04x, firmware '%s', %s"
            .formatted(
                limits.vendorId(),
                limits.vendorPartId(),
                limits.firmware(),
                path.port().linkLayer()));
    row(
        "limits",
        "%d queue pairs, each %d deep, and %d completions in a queue"
            .formatted(
                limits.maxQueuePairs(), limits.maxQueueDepth(), limits.maxCompletionEntries()));
    row(
        "",
        "%d segments and %d bytes in a request; %d reads issued and %d served at once"
            .formatted(
                limits.maxSegments(),
                limits.maxMessageBytes(),
                limits.maxInitiatorDepth(),
                limits.maxResponderResources()));
    row("capabilities", String.valueOf(path.capabilities()));
  }

  private void trips(TripTiming.@Nullable Trips trips) {
    if (trips == null) {
      row("round trip", "not measured");
      return;
    }
    row(
        "round trip",
        "p50 %s, p99 %s, min %s, max %s, in %d of %s"
            .formatted(
                Sizes.formatNanos(trips.p50Ns()),
                Sizes.formatNanos(trips.p99Ns()),
                Sizes.formatNanos(trips.minNs()),
                Sizes.formatNanos(trips.maxNs()),
                trips.count(),
                Sizes.format(trips.bytes())));
    cost("client", trips.client());
    cost("listener", trips.listener());
  }

  private void cost(String end, TripTiming.Cost cost) {
    row(
        "",
        "each costs the %s: posts %s, receive completions %s, registrations %s, heap bytes %s"
            .formatted(
                end,
                number(cost.posts()),
                number(cost.receiveCompletions()),
                number(cost.registrations()),
                number(cost.allocatedBytes())));
  }

  private void rate(String name, StreamTiming.@Nullable Rate rate) {
    row(
        name,
        rate == null
            ? "not measured"
            : "%s/s, in %d of %s"
                .formatted(
                    Sizes.format(rate.bytesPerSecond()), rate.count(), Sizes.format(rate.bytes())));
  }

  private void perftest(PerftestRun run) {
    if (run.roundTripP50Ns() != null) {
      row(run.program(), "p50 " + Sizes.formatNanos(run.roundTripP50Ns()) + " for a round trip");
    } else if (run.bytesPerSecond() != null) {
      row(run.program(), Sizes.format(run.bytesPerSecond()) + "/s");
    } else {
      row(run.program(), "no figure: " + run.problem());
    }
    if (run.command() != null) {
      row("", run.command());
    }
  }

  private void heading(String title) {
    lines.add("");
    lines.add(title);
  }

  private void row(String label, String value) {
    lines.add("  %-14s %s".formatted(label, value));
  }

  private static String tally(List<Qualification.Mark> checks) {
    return Stream.of(Qualification.Status.values())
        .map(
            status ->
                checks.stream().filter(c -> c.status() == status).count() + " " + word(status))
        .filter(part -> !part.startsWith("0 "))
        .collect(Collectors.joining(", "));
  }

  private static String word(Qualification.Status status) {
    return status.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** Four digits, and never 0 for what is not. */
  private static String number(double value) {
    return new BigDecimal(value, new MathContext(4)).stripTrailingZeros().toPlainString();
  }
}
