package io.rrdma.bench.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.CompilerTime;
import io.rrdma.cli.console.Json;
import io.rrdma.verbs.RdmaException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import javax.management.JMException;

/**
 * A server's or a client's process. Each line of its input asks for an {@link Interval} of so many
 * milliseconds and operations, or for its {@link Footprint}, or starts or ends a rehearsal, and the
 * end of its input ends it. Its answers are marked, since a profiler may print too.
 */
public final class SubjectRunner {
  static final String ANSWER = "@answer ";
  static final String FOOTPRINT = "footprint";
  static final String REHEARSE = "rehearse";
  static final String PERFORM = "perform";
  static final String FAILURE = "@failure ";

  /** Lets caches and queues recover from the time that the process stood still. */
  private static final Duration SETTLING = Duration.ofMillis(30);

  /**
   * The server looks earlier and later than the client, so that its looking delays no timed call.
   */
  private static final Duration SERVERS_MARGIN = Duration.ofMillis(15);

  private SubjectRunner() {}

  /** Takes the role, the job as JSON, and the place to serve at or the address to connect to. */
  public static void main(String[] args) {
    Job job = Json.GSON.fromJson(args[1], Job.class);
    Subject subject = Subjects.of(job);
    Meter meter = new Meter();
    boolean serves = args[0].equals("serve");
    Duration margin = serves ? SERVERS_MARGIN : Duration.ZERO;
    Thread.ofPlatform().daemon().name("sampler").start(() -> sample(job, meter, margin));
    try {
      try {
        if (serves) {
          subject.serve(job, args[2], address -> say(ANSWER, address), meter);
        } else {
          subject.drive(job, args[2], meter);
        }
      } catch (Exception | OutOfMemoryError e) {
        meter.fail(e);
      }
      meter.awaitStop();
      System.exit(0);
    } catch (CompletionException e) {
      Throwable cause = e;
      while (cause instanceof CompletionException && cause.getCause() != null) {
        cause = cause.getCause();
      }
      say(
          FAILURE,
          cause instanceof RdmaException || cause instanceof CommandFailure
              ? String.valueOf(cause.getMessage())
              : cause.toString());
      System.exit(1);
    }
  }

  private static void sample(Job job, Meter meter, Duration margin) {
    try (var in = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      CompilerTime compilers = new CompilerTime(ProcessHandle.current());
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        if (line.equals(FOOTPRINT)) {
          say(ANSWER, String.valueOf(Footprint.bytes()));
          continue;
        }
        if (line.equals(REHEARSE) || line.equals(PERFORM)) {
          meter.rehearse(line.equals(REHEARSE));
          continue;
        }
        String[] request = line.split(" ", 2);
        Duration length =
            Duration.ofMillis(Long.parseLong(request[0])).plus(margin.multipliedBy(2));
        long atLeast = Long.parseLong(request[1]);
        Interval interval =
            Interval.watch(
                meter,
                compilers,
                SETTLING.minus(margin),
                length,
                atLeast,
                atLeast > 0 ? job.bulkBytes() : 0);
        say(ANSWER, Json.GSON.toJsonTree(interval).toString());
      }
      meter.stop();
    } catch (IOException | InterruptedException | JMException | RuntimeException e) {
      meter.fail(e);
    }
  }

  private static void say(String mark, String text) {
    System.out.println(mark + text.replace('\n', ' '));
  }
}
