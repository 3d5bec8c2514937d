package io.rrdma.cli.verbs;

import com.google.gson.FormattingStyle;
import com.google.gson.Gson;
import io.rrdma.cli.console.Json;
import io.rrdma.cli.console.Report;
import io.rrdma.cli.console.Sizes;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.report.Text;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What {@code ibv_asyncwatch} does. With {@code --json}, each event is a line of JSON. */
@Command(name = "events", description = "Print a device's port and GID events as they happen.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class EventsCommand implements Callable<Integer> {
  record Line(String time, String device, DeviceEvent.Type type, int port) {}

  private static final Gson ONE_LINE =
      Json.GSON.newBuilder().setFormattingStyle(FormattingStyle.COMPACT).create();

  @Mixin private DeviceChoice choice;

  @Option(
      names = {"-n", "--count"},
      converter = Sizes.Count.class,
      description = "Stop after this many events (0, the default, is never).")
  private long count;

  @Mixin private Report report;
  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws InterruptedException {
    BlockingQueue<Line> lines = new LinkedBlockingQueue<>();
    PrintWriter out = spec.commandLine().getOut();
    try (Device device = choice.open();
        var _ =
            device.onEvent(
                e ->
                    lines.add(
                        new Line(Instant.now().toString(), device.name(), e.type(), e.port())))) {
      report.progress("watching " + Text.printable(device.name()));
      // checkError flushes, and tells when the reader of a pipe has gone.
      for (long seen = 0; !out.checkError() && (count == 0 || seen < count); seen++) {
        Line line = lines.take();
        out.println(report.json() ? ONE_LINE.toJson(line) : text(line));
      }
    }
    return 0;
  }

  private static String text(Line line) {
    String port = line.port == 0 ? "" : " port " + line.port;
    return Text.printable(line.time + " " + line.device + port + " " + line.type);
  }
}
