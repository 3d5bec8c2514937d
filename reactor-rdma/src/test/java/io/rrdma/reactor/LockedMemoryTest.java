package io.rrdma.reactor;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Internals;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.QueuePair;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.BitUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** Adds up what a server asks of its device, as an adapter would pin it. */
@Tag("host")
class LockedMemoryTest {
  private static final int CONNECTIONS = 16;
  private static final int PAGE_BYTES = 4096;
  private static final int COMPLETION_BYTES = 64;
  private static final int WORK_REQUEST_BYTES = 512;

  @Test
  void sixteenBusyConnectionsWithDefaultsNeedUnderEightMibibytes() {
    FaultyEngine engine = new FaultyEngine("shm").asAdapter(false);
    try (Transport transport = Internals.use(engine, Transport.builder()).build();
        Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED, false))) {
      RdmaServer server =
          rig.watch(
              Rig.basics()
                  .transport(transport)
                  .bind(rig.setup.engine().newAddress())
                  .block(PATIENCE));
      List<RdmaClient> clients =
          Stream.generate(() -> rig.connect(server)).limit(CONNECTIONS).toList();
      Flux.fromIterable(clients)
          .flatMap(client -> client.request(Rig.MIRROR, new byte[1 << 20]))
          .blockLast(PATIENCE);

      assertEquals(CONNECTIONS, transport.count(Counter.CONNECTIONS));
      Await.until("all is sent", () -> transport.count(Counter.SEND_BUFFERS_IN_USE) == 0);
      // The send pools may yet grow, to a window for each connection.
      long poolGrowth = (16L * CONNECTIONS - transport.count(Counter.SEND_BUFFERS)) * (8 << 10);
      long bytes = engine.open.stream().mapToLong(LockedMemoryTest::pinned).sum() + poolGrowth;
      assertTrue(poolGrowth >= 0 && bytes > 4 << 20 && bytes < 8 << 20, bytes + " bytes");
    }
  }

  private static long pinned(Object object) {
    return switch (object) {
      case MemoryRegion region -> BitUtil.align(region.memory().byteSize(), PAGE_BYTES);
      case CompletionQueue queue -> ring(queue.capacity(), COMPLETION_BYTES);
      case QueuePair pair ->
          ring(pair.config().sendDepth() + pair.config().receiveDepth(), WORK_REQUEST_BYTES);
      default -> 0;
    };
  }

  private static long ring(int entries, int entryBytes) {
    return (long) BitUtil.findNextPositivePowerOfTwo(entries + 1) * entryBytes;
  }
}
