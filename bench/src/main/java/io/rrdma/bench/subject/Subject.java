package io.rrdma.bench.subject;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A library under measurement. Both methods work until the meter stops. */
public interface Subject {
  Set<Workload> workloads();

  /** What the library's own guide to speed asks of its JVM. */
  default List<String> jvmOptions() {
    return List.of();
  }

  /** Libraries that only this subject's processes have. */
  default List<String> classPath() {
    return List.of();
  }

  /** How many times the longest warm-up it may take, for code that is slow to compile. */
  default int warmUpFactor() {
    return 1;
  }

  /**
   * Runs the server.
   *
   * @param place an address to listen on for Reactor RDMA, and a scratch directory for a peer
   * @param ready is told the address for the client
   */
  void serve(Job job, String place, Consumer<String> ready, Meter meter) throws Exception;

  /** Runs the client, and reports each finished operation to the meter. */
  void drive(Job job, String address, Meter meter) throws Exception;
}
