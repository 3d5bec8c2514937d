package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One-sided operations with the peer in another process. */
@Tag("host")
@Timeout(240)
class OtherProcessTest {
  private static final int TARGET_BYTES = 4096;

  @Test
  void onShmAReadCompletesWhileItsTargetIsStopped() throws Exception {
    try (Rig rig = rig("shm")) {
      Transport transport = rig.transport();
      Probe reader = new Probe();
      try (PeerProcess lender =
          new PeerProcess(PeerProcess.Role.LEND, transport.listen(rig.newAddress(), reader))) {
        RemoteRegion remote = RemoteRegion.decode(new UnsafeBuffer(reader.receive().bytes()), 0);
        lender.freeze();
        Region local = transport.allocate(remote.length());
        reader.submit(c -> c.read(remote, 0, local, 0, remote.length(), 1));
        assertEquals(PeerProcess.BLOCK_BYTES, reader.result(1));
        assertTrue(lender.isFrozen());
        assertArrayEquals(Probe.bytes(PeerProcess.BLOCK_BYTES), local.memory().toArray(JAVA_BYTE));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void fourProcessesAddToOneCounterAndTheSumIsExact(String engine) throws Exception {
    try (Rig rig = rig(engine)) {
      Transport transport = rig.transport(b -> b.loops(2));
      Region counter = transport.allocate(Long.BYTES);
      Lender lender = new Lender(counter, Access.ATOMIC, 4);
      Listener listener = transport.listen(rig.newAddress(), lender);
      List<PeerProcess> adders = new ArrayList<>();
      try {
        for (int i = 0; i < 4; i++) {
          adders.add(new PeerProcess(PeerProcess.Role.ADD, listener));
        }
        for (int i = 0; i < 4; i++) {
          assertEquals(Optional.empty(), lender.ends.take());
        }
      } finally {
        for (PeerProcess adder : adders) {
          adder.close();
        }
      }
      assertEquals(4L * PeerProcess.ADDITIONS, counter.memory().get(JAVA_LONG, 0));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void noByteChangesOnceARevokeHasCompletedEvenIfThePeerIsStopped(String engine) throws Exception {
    try (Rig rig = rig(engine)) {
      Transport transport = rig.transport();
      Region target = transport.allocate(TARGET_BYTES);
      Lender lender = new Lender(target, Access.WRITE, 1);
      try (PeerProcess scribbler =
          new PeerProcess(PeerProcess.Role.SCRIBBLE, transport.listen(rig.newAddress(), lender))) {
        for (int round = 0; round <= 1000; round++) {
          Loan loan = lender.loans.take();
          Await.until("it writes", () -> target.memory().get(JAVA_LONG, 0) != 0);
          boolean frozen = round == 1000;
          if (frozen) {
            scribbler.freeze();
          }
          assertTrue(loan.connection.execute(() -> loan.grant.revoke(1)));
          assertEquals(1, lender.revocations.take());
          if (frozen) {
            scribbler.thaw();
          }
          // The connection ends when the next write is refused.
          assertEquals(
              RdmaException.Reason.ACCESS_DENIED, lender.ends.take().orElseThrow().reason());
          assertTrue(lender.untouched.take(), "round " + round);
        }
      }
    }
  }

  private static Rig rig(String engine) {
    return new Rig(new Setup(TestEngine.parse(engine), Threading.SHARED));
  }

  private record Loan(Connection connection, Grant grant) {}

  /** Grants a region to each peer, and wipes it at the moment that a revoke completes. */
  private static final class Lender implements ConnectionHandler {
    final BlockingQueue<Loan> loans = new LinkedBlockingQueue<>();
    final BlockingQueue<Long> revocations = new LinkedBlockingQueue<>();
    final BlockingQueue<Boolean> untouched = new LinkedBlockingQueue<>();
    final BlockingQueue<Optional<RdmaException>> ends = new LinkedBlockingQueue<>();
    private final Region region;
    private final Access access;
    private final int together;
    private final List<Loan> waiting = new ArrayList<>();

    /** The peers are told of their grants once {@code together} of them have one. */
    Lender(Region region, Access access, int together) {
      this.region = region;
      this.access = access;
      this.together = together;
    }

    @Override
    public void onConnected(Connection connection) {
      region.grant(connection, 0, region.memory().byteSize(), access, 0);
    }

    @Override
    public synchronized void onGranted(Connection connection, long token, Grant grant) {
      waiting.add(new Loan(connection, grant));
      if (waiting.size() == together) {
        for (Loan loan : waiting) {
          loan.connection.execute(() -> PeerProcess.announce(loan.connection, loan.grant));
          loans.add(loan);
        }
        waiting.clear();
      }
    }

    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {}

    @Override
    public void onCompletion(Connection connection, long token, long result) {
      region.memory().fill((byte) 0);
      revocations.add(token);
    }

    @Override
    public void onClosed(Connection connection, RdmaException cause) {
      untouched.add(
          region.memory().elements(JAVA_LONG).allMatch(word -> word.get(JAVA_LONG, 0) == 0));
      ends.add(Optional.ofNullable(cause));
    }
  }
}
