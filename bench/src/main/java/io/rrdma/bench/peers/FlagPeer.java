package io.rrdma.bench.peers;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/** One counter each way in a mapped file, and no payload: the limit for shared memory. */
public final class FlagPeer implements Subject {
  private static final int FILE_SIZE = 4096;
  private static final int PING = 0;
  private static final int PONG = 256;

  @Override
  public Set<Workload> workloads() {
    return Set.of(Workload.LATENCY);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    Path file = Files.write(Path.of(place, "flags"), new byte[FILE_SIZE]);
    UnsafeBuffer flags = map(file);
    ready.accept(file.toString());
    for (long number = 1; await(flags, PING, number, meter); number++) {
      flags.putLongRelease(PONG, number);
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) throws IOException {
    UnsafeBuffer flags = map(Path.of(address));
    for (long number = 1; meter.running(); number++) {
      long startNs = System.nanoTime();
      flags.putLongRelease(PING, number);
      if (await(flags, PONG, number, meter)) {
        meter.countSince(startNs);
      }
    }
  }

  private static boolean await(UnsafeBuffer flags, int offset, long number, Meter meter) {
    while (flags.getLongAcquire(offset) != number) {
      if (!meter.running()) {
        return false;
      }
    }
    return true;
  }

  private static UnsafeBuffer map(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      return new UnsafeBuffer(channel.map(FileChannel.MapMode.READ_WRITE, 0, FILE_SIZE));
    }
  }
}
