package io.rrdma.bench.ratis;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.ThisThread;
import io.rrdma.bench.subject.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Writes to a group of three, which share the server's process and core. Only the workers have
 * Ratis on their class path, so this class names none of its types. Among the dozens of threads on
 * that core the compilers would get too little of it to finish, so they go first.
 */
public record RatisSubject(boolean overGrpc) implements Subject {
  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.PIPELINE);
  }

  @Override
  public List<String> jvmOptions() {
    return List.of("--sun-misc-unsafe-memory-access=allow");
  }

  @Override
  public List<String> classPath() {
    Path jar = Path.of(System.getProperty("java.class.path"));
    return List.of(jar.resolveSibling("lib/ratis/*").toString());
  }

  @Override
  public int warmUpFactor() {
    return 2;
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    ThisThread.yieldToCompilers();
    new Replicas(overGrpc).serve(Path.of(place), ready, meter);
  }

  @Override
  public void drive(Job job, String address, Meter meter) throws IOException {
    ThisThread.yieldToCompilers();
    new Replicas(overGrpc).write(job, address, meter);
  }
}
