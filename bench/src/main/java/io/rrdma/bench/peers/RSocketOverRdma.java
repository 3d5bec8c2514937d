package io.rrdma.bench.peers;

import io.netty.buffer.PooledByteBufAllocator;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.ReactiveClient;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import io.rrdma.reactor.rsocket.RSocketListener;
import io.rrdma.reactor.rsocket.RSocketOptions;
import io.rrdma.reactor.rsocket.RdmaClientTransport;
import io.rrdma.reactor.rsocket.RdmaServerTransport;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The program of {@link RSocketPeer}, with its allocator, on our transport. */
public final class RSocketOverRdma implements Subject {
  @Override
  public Set<Workload> workloads() {
    return ReactiveClient.workloads();
  }

  @Override
  public List<String> jvmOptions() {
    return EventLoops.JVM_OPTIONS;
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    RSocketListener server =
        RSocketPeer.server(job).bindNow(RdmaServerTransport.create(place, options()));
    ready.accept(server.address().toString());
    meter.awaitStop();
    server.dispose();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    RSocketPeer.call(job, RdmaClientTransport.create(address, options()), meter);
  }

  private static RSocketOptions options() {
    return RSocketOptions.defaults().withAllocator(PooledByteBufAllocator.DEFAULT);
  }
}
