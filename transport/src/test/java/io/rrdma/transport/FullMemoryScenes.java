package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** What {@link DirectMemoryTest} runs, with 16 MiB of direct memory. */
final class FullMemoryScenes {
  private static final long LIMIT_BYTES = 16 << 20;
  private static final int LARGE_BYTES = 1 << 20;
  private static final BufferPoolMXBean DIRECT =
      ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
          .filter(pool -> pool.getName().equals("direct"))
          .findFirst()
          .orElseThrow();

  private final Rig rig;
  private final Transport server;
  private final Transport client;
  private final String address;
  private final List<ByteBuffer> hoard = new ArrayList<>();

  private FullMemoryScenes(Rig rig) {
    this.rig = rig;
    server = rig.transport(b -> b.window(8).bufferBytes(16 << 10).maxConnections(2048));
    client = rig.transport(b -> Rig.smallest(b).maxConnections(2048));
    ConnectionHandler echo = (c, stream, buffer, at, length) -> c.offer(stream, buffer, at, length);
    address = server.listen(rig.newAddress(), echo).address().toString();
  }

  public static void main(String[] args) {
    for (String scheme : List.of("shm", "iwarp")) {
      try (Rig rig = new Rig(new Setup(TestEngine.parse(scheme), Threading.SHARED))) {
        FullMemoryScenes scenes = new FullMemoryScenes(rig);
        scenes.theApplicationFillsIt();
        scenes.connectionsFillIt();
      }
      System.gc();
      Await.until("it is freed", () -> DIRECT.getTotalCapacity() < LIMIT_BYTES / 2);
    }
  }

  private void theApplicationFillsIt() {
    Probe inside = connect(client);
    assertServed(inside);
    Transport newcomer = rig.transport();
    // With spare memory of its own, this end gets as far as asking the server.
    Transport asker = rig.transport(Rig::smallest);
    Rig.Pair earlier = rig.connect(asker, new Probe(), asker, new Probe());
    earlier.client().connection().close();
    Rig.awaitEmpty(asker);

    for (long left; (left = LIMIT_BYTES - DIRECT.getTotalCapacity()) > 0; ) {
      hoard.add(ByteBuffer.allocateDirect((int) left));
    }
    assertRefused(connect(newcomer));
    assertRefused(connect(asker));
    assertServed(inside);

    hoard.clear();
    Await.until("the garbage is collected", () -> isIn(connect(client)));
  }

  private void connectionsFillIt() {
    List<Probe> inside = new ArrayList<>();
    Probe last = connect(client);
    for (; isIn(last); last = connect(client)) {
      inside.add(last);
    }
    assertRefused(last);
    assertTrue(inside.size() > 64, inside.size() + " connections");
    inside.forEach(probe -> probe.send(1, bytes(8)));
    inside.forEach(probe -> assertArrayEquals(bytes(8), probe.receive().bytes()));

    long left = server.count(Counter.CONNECTIONS) - inside.size();
    inside.forEach(probe -> probe.connection().close());
    inside.forEach(Probe::assertClosedCleanly);
    Await.until("they have closed", () -> server.count(Counter.CONNECTIONS) <= left);
    for (int i = 0; i < 64; i++) {
      assertTrue(isIn(connect(client)), "connection " + i + " is refused");
    }
  }

  private Probe connect(Transport from) {
    Probe probe = new Probe();
    from.connect(address, probe);
    return probe;
  }

  private static boolean isIn(Probe probe) {
    return Probe.get(probe.connected.handle((_, failure) -> failure == null));
  }

  private static void assertServed(Probe probe) {
    probe.send(1, bytes(LARGE_BYTES));
    assertArrayEquals(bytes(LARGE_BYTES), probe.receive().bytes());
  }

  /** These words come before the JDK is asked. Its own refusal has others. */
  private static void assertRefused(Probe probe) {
    probe.assertFailed(Reason.LIMIT_REACHED, "Direct memory is full");
  }
}
