package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.EngineOptions;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.EnumSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queue pairs that are connected by hand may each write to another pair of rings. */
class CrossedCallsTest {
  private final Driver driver = new Driver();
  private ShmFabric first;
  private ShmFabric second;

  @BeforeEach
  void open(@TempDir Path directory) {
    driver.lendTo(Thread.currentThread());
    first = new ShmFabric(driver, new EngineOptions(true, false, directory));
    second = new ShmFabric(driver, new EngineOptions(true, false, directory));
  }

  @AfterEach
  void close() {
    first.close();
    second.close();
    driver.close();
  }

  @Test
  void portsThatCallEachOtherAtTheSameMomentReadFromEachOther() {
    readBothWays(new End(first.device, 1), new End(second.device, 2));
  }

  @Test
  void twoQueuePairsOfOnePortReadFromEachOther() {
    readBothWays(new End(first.device, 1), new End(first.device, 2));
  }

  private void readBothWays(End a, End b) {
    a.connect(b);
    b.connect(a); // Before the driver has run, so the first call has not been heard.
    assertEquals(2, a.read(b));
    assertEquals(1, b.read(a));
  }

  private final class End {
    final Gid gid;
    final CompletionQueue completions;
    final MemoryRegion region;
    final QueuePair queuePair;

    End(Device device, long content) {
      ProtectionDomain domain = device.allocateProtectionDomain();
      gid = device.gids(1).getFirst().gid();
      completions = device.createCompletionQueue(4, () -> {});
      region = domain.register(RawMemory.allocate(16), EnumSet.allOf(MemoryAccess.class));
      region.memory().set(ValueLayout.JAVA_LONG_UNALIGNED, 0, content);
      queuePair = domain.createQueuePair(QueuePairConfig.of(completions, 1, 1));
    }

    void connect(End other) {
      queuePair.modify(new Transition.ToInit(1, EnumSet.allOf(MemoryAccess.class)));
      queuePair.modify(
          new Transition.ToReadyToReceive(
              AddressVector.to(other.gid, 0), other.queuePair.number(), 1024, 0, 4, 12));
      queuePair.modify(new Transition.ToReadyToSend(0, 14, 6, 0, 4));
    }

    long read(End other) {
      queuePair.post(
          new SendRequest()
              .read(1, other.region.address(), other.region.remoteKey())
              .segment(region, 8, 8));
      Await.until(
          "the read completes",
          () -> {
            driver.sleep(0, () -> false);
            return completions.poll(done -> assertEquals(Status.SUCCESS, done.status()), 1) == 1;
          });
      return region.memory().get(ValueLayout.JAVA_LONG_UNALIGNED, 8);
    }
  }
}
