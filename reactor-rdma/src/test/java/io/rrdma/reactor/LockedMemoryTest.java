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
import io.rrdma.verbs.engine.Pages;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.BitUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** Adds up what a server asks of its device, as an adapter would pin it with any size of page. */
@Tag("host")
class LockedMemoryTest {
  private static final int CONNECTIONS = 16;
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
      long poolGrowth =
          Math.max(0, 16L * CONNECTIONS - transport.count(Counter.SEND_BUFFERS)) * (8 << 10);
      for (int page : new int[] {4 << 10, 16 << 10, 64 << 10}) {
        long bytes = engine.open.stream().mapToLong(o -> pinned(o, page)).sum() + poolGrowth;
        assertTrue(bytes > 4 << 20 && bytes < 8 << 20, bytes + " bytes in pages of " + page);
      }
    }
  }

  private static long pinned(Object object, int page) {
    return switch (object) {
      case MemoryRegion region -> {
        assertEquals(0, region.address() % Pages.SIZE, "It must start on a page");
        yield BitUtil.align(region.memory().byteSize(), page);
      }
      case CompletionQueue queue -> BitUtil.align(ring(queue.capacity(), COMPLETION_BYTES), page);
      case QueuePair pair ->
          BitUtil.align(
              ring(pair.config().sendDepth() + pair.config().receiveDepth(), WORK_REQUEST_BYTES),
              page);
      default -> 0;
    };
  }

  private static long ring(int entries, int entryBytes) {
    return (long) BitUtil.findNextPositivePowerOfTwo(entries + 1) * entryBytes;
  }
}
