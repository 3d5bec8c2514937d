package io.rrdma.bench.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cli.Rrdma;
import io.rrdma.cli.console.ChildJvm;
import io.rrdma.cli.console.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The commands {@code rrdma serve} and {@code rrdma pipe}, each a process on its worker's core,
 * with a {@link DelayRelay} between them. Every pipe is a new process and a new connection. Both
 * commands end with their input, and so with the worker.
 */
public record PipeSubject(Duration roundTrip) implements Subject {
  private static final int BLOCK_BYTES = 64 << 10;
  private static final String SCHEME = "iwarp://";

  @Override
  public Set<Workload> workloads() {
    return Set.of(Workload.PIPE);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    Process server = rrdma("serve", "--until-input-ends", place);
    try (var _ = server.getOutputStream();
        var relay = new DelayRelay(addressOf(server), roundTrip.dividedBy(2), meter::fail)) {
      ready.accept(SCHEME + relay.address().getHostString() + ":" + relay.address().getPort());
      meter.awaitStop();
    }
    server.onExit().join();
  }

  @Override
  public void drive(Job job, String address, Meter meter) throws IOException {
    int blocks = Math.ceilDiv(job.size(), BLOCK_BYTES);
    while (meter.awaitCue()) {
      Process pipe = rrdma("pipe", address);
      try (InputStream echoes = pipe.getInputStream()) {
        Thread.ofPlatform().daemon().start(() -> feed(pipe.getOutputStream(), blocks));
        long startNs = drain(echoes, blocks, meter);
        if (echoes.read() >= 0 || pipe.onExit().join().exitValue() != 0) {
          throw new CommandFailure("'rrdma pipe' did not end well after its last byte");
        }
        meter.countSince(startNs);
      } finally {
        pipe.destroyForcibly();
      }
    }
  }

  private static void feed(OutputStream input, int blocks) {
    Payload payload = new Payload(BLOCK_BYTES);
    byte[] block = payload.newArray(0);
    UnsafeBuffer view = new UnsafeBuffer(block);
    try (input) {
      for (int number = 0; number < blocks; number++) {
        payload.stamp(view, 0, number);
        input.write(block);
      }
    } catch (IOException _) {
      // The command has died, and its output is found to be short.
    }
  }

  /** Returns when the first block came, so that the start of a JVM does not dilute the ratio. */
  private static long drain(InputStream echoes, int blocks, Meter meter) throws IOException {
    Payload payload = new Payload(BLOCK_BYTES);
    byte[] block = new byte[BLOCK_BYTES];
    long startNs = 0;
    for (int number = 0; number < blocks; number++) {
      if (echoes.readNBytes(block, 0, BLOCK_BYTES) < BLOCK_BYTES) {
        throw new CommandFailure("'rrdma pipe' ended before all had come back");
      }
      startNs = number == 0 ? System.nanoTime() : startNs;
      payload.check(block, number);
      meter.countBulk(BLOCK_BYTES);
    }
    return startNs;
  }

  private static InetSocketAddress addressOf(Process server) {
    String line =
        server
            .inputReader(UTF_8)
            .lines()
            .filter(text -> text.contains(SCHEME))
            .findFirst()
            .orElseThrow(() -> new CommandFailure("'rrdma serve' did not start"));
    URI address = URI.create(line.substring(line.indexOf(SCHEME)));
    return new InetSocketAddress(address.getHost(), address.getPort());
  }

  private static Process rrdma(String... arguments) throws IOException {
    return new ProcessBuilder(ChildJvm.command(List.of(), Rrdma.class, arguments))
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }
}
