package io.rrdma.bench.peers;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/** Copies between two page-aligned buffers of one process: the limit for moving bytes. */
public final class MemcpyPeer implements Subject {
  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.STREAM, Workload.READ, Workload.WRITE);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    ready.accept("none");
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment from = arena.allocate(job.size(), 4096);
      MemorySegment to = arena.allocate((long) job.size() * job.depth(), 4096);
      UnsafeBuffer source = new UnsafeBuffer(from.asByteBuffer());
      UnsafeBuffer target = new UnsafeBuffer(to.asByteBuffer());
      Payload payload = new Payload(job.size());
      payload.write(source, 0, 0);
      for (long number = 0; meter.running(); number++) {
        payload.stamp(source, 0, number);
        int offset = (int) (number % job.depth()) * job.size();
        MemorySegment.copy(from, 0, to, offset, job.size());
        if (job.workload() == Workload.WRITE) {
          // Nobody reads what a one-sided write has written.
          payload.checkNumbers(target, offset, job.size(), number);
        } else {
          payload.check(target, offset, job.size(), number);
        }
        meter.count();
      }
    }
  }
}
