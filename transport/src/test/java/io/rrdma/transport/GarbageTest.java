package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.lang.management.ManagementFactory;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both ends run on the test's thread, so that its allocations are all there are. */
@Tag("host")
class GarbageTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** More than a pool holds of the longest. */
  private static final int MESSAGES = 12;

  private enum Way {
    OFFER,
    CLAIM,
    LEND,
    KEEP
  }

  private final Claim claim = new Claim();
  private final Loan loan = new Loan();
  private final UnsafeBuffer source = new UnsafeBuffer(new byte[1 << 20]);
  private Way way;
  private long received;

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void aSteadyFlowAllocatesNothingAtAnySize(String scheme) {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      Listener listener = transport.listen(TestEngine.parse(scheme).newAddress(), this::onMessage);
      Connection connection = transport.connect(listener.address().toString(), new Probe());
      for (int length : new int[] {64, 64 << 10, 1 << 20}) {
        for (Way next : Way.values()) {
          way = next;
          Await.until(
              way + " of " + length + " bytes allocates nothing",
              () -> allocatedBy(transport, connection, length) == 0);
        }
      }
      loan.release();
    }
  }

  private long allocatedBy(Transport transport, Connection connection, int length) {
    long endNs = System.nanoTime() + Await.PATIENCE.toNanos();
    long before = THREADS.getCurrentThreadAllocatedBytes();
    long last = received + MESSAGES;
    for (long sent = received; received < last; transport.poll()) {
      if (sent < last && send(connection, length) == OfferResult.ACCEPTED) {
        sent++;
      }
      assertTrue(System.nanoTime() - endNs < 0, "the messages do not come");
    }
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }

  private OfferResult send(Connection connection, int length) {
    if (way == Way.LEND) {
      return connection.lend(1, source, 0, length, () -> {});
    } else if (way != Way.CLAIM) {
      return connection.offer(1, source, 0, length);
    }
    OfferResult result = connection.tryClaim(1, length, claim);
    if (result == OfferResult.ACCEPTED) {
      claim.buffer().putLong(length - Long.BYTES, received);
      claim.commit();
    }
    return result;
  }

  private void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
    loan.release();
    assertTrue(way != Way.KEEP || c.keep(buffer, offset, length, loan));
    received++;
  }
}
