package io.rrdma.bench.rrdma;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;

/** The transport, polled by the caller. System properties may change its other settings. */
public final class EmbeddedSubject implements Subject {
  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(
        Workload.LATENCY,
        Workload.LOAD,
        Workload.LOAN,
        Workload.PIPELINE,
        Workload.STREAM,
        Workload.READ,
        Workload.WRITE);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    TransportBuilder builder = builder();
    if (job.idleConnections() > 0) {
      builder.maxConnections(job.idleConnections() + 1);
    }
    try (Transport transport = builder.build()) {
      EmbeddedServer server = new EmbeddedServer(transport);
      ready.accept(transport.listen(place, server).address().toString());
      while (meter.running()) {
        server.turn();
      }
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    try (var _ = new IdleConnections(job, address, meter);
        Transport transport = builder().build()) {
      new EmbeddedClient(job, transport, meter).run(address);
    }
  }

  private static TransportBuilder builder() {
    return Transport.builder().threading(Threading.CALLER).properties(System.getProperties());
  }
}
