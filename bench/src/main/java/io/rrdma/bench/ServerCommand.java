package io.rrdma.bench;

import io.rrdma.bench.harness.Subjects;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Workload;
import io.rrdma.cm.Address;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "server",
    description = "Serve the measurements of another host, one after another, until stopped.")
final class ServerCommand implements Callable<Integer> {
  @Parameters(paramLabel = "HOST|ADDRESS", description = "The local address to listen on.")
  private String host = "";

  @Mixin private Target target = new Target();

  @Override
  public Integer call() throws Exception {
    Address address = target.address(host);
    // Each client brings its own workload and size.
    Job job = Job.of(target.api(), address.scheme(), Workload.LATENCY, 1);
    Subjects.of(job)
        .serve(
            job,
            address.toString(),
            bound -> System.out.println("listening on " + bound),
            new Meter());
    return 0;
  }
}
