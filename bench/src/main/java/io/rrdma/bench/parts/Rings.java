package io.rrdma.bench.parts;

import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.driver.Driver;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The rings, without the cost of moving a cache line between cores. */
@State(Scope.Thread)
public class Rings {
  private final Driver driver = new Driver();
  private final PollingLoop loop = new PollingLoop(driver, 1024, 0, () -> false);
  private final Loopback shm =
      new Loopback(
          "shm",
          device -> {
            GidEntry own = device.gids(1).getFirst();
            return AddressVector.to(own.gid(), own.index());
          });
  private long ran;
  private final Runnable task = this::count;

  /** A task through the command ring, and the turn that runs it. */
  @Benchmark
  public long commandOfferAndDrain() {
    loop.tryExecute(task);
    loop.poll();
    return ran;
  }

  /** 64 bytes through the software core: two posts, the link, and two completions. */
  @Benchmark
  public long shmSendAndReceive() {
    shm.postReceive();
    shm.postSend();
    return shm.complete(2);
  }

  @TearDown
  public void close() {
    shm.close();
    driver.close();
  }

  private void count() {
    ran++;
  }
}
