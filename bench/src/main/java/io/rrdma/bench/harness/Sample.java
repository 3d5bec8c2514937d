package io.rrdma.bench.harness;

import io.rrdma.bench.subject.Job;
import org.jspecify.annotations.Nullable;

/**
 * One measurement of a job. A workload that times nothing has no percentiles.
 *
 * @param bulkBytesPerS the rate of a transfer beside the operations
 * @param allocBytesPerOp the larger of the two sides' figures
 */
public record Sample(
    long count,
    double seconds,
    double msgsPerS,
    double bytesPerS,
    double bulkBytesPerS,
    @Nullable Long p50Ns,
    @Nullable Long p99Ns,
    Interval.@Nullable Times times,
    double allocBytesPerOp,
    double clientAllocBytesPerOp,
    @Nullable Double serverAllocBytesPerOp) {

  /** Joins the two sides. A server on another host is not seen. */
  public static Sample of(Job job, Interval client, @Nullable Interval server) {
    double seconds = client.ns() / 1e9;
    double rate = client.operations() / seconds;
    long count = Math.max(1, client.operations());
    double clientAlloc = client.allocatedBytes() / (double) count;
    Double serverAlloc =
        server == null
            ? null
            : server.allocatedBytes() * (client.ns() / (double) server.ns()) / count;
    Interval.Times times = client.times();
    return new Sample(
        client.operations(),
        seconds,
        rate,
        rate * job.size(),
        client.bulkBytes() / seconds,
        times == null ? null : times.p50Ns(),
        times == null ? null : times.p99Ns(),
        times,
        serverAlloc == null ? clientAlloc : Math.max(clientAlloc, serverAlloc),
        clientAlloc,
        serverAlloc);
  }
}
