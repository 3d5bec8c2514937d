package io.rrdma.transport;

import static io.rrdma.transport.KeepingProbe.contentOf;
import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class LoanTest extends RigTest {
  private static final int LARGE = 300_000;
  private static final int[] SIZES = {0, 100, 5000, LARGE};

  private KeepingProbe keeper = new KeepingProbe();
  private Rig.Pair pair;

  LoanTest(Setup setup) {
    super(setup);
  }

  @AfterEach
  void noLoanIsCounted() {
    Await.until("nothing is kept", () -> pair.serverSide().count(Counter.KEPT_BYTES) == 0);
  }

  @Test
  void aLargeMessageStaysWhereItIsAndASmallOneIsCopied() {
    connect(b -> b);
    for (int size : SIZES) {
      try (Loan loan = lend(size)) {
        assertArrayEquals(bytes(size), contentOf(loan.buffer()));
        assertEquals(size == LARGE ? 1 : 0, keeper.inPlace.get());
        assertTrue(pair.serverSide().count(Counter.KEPT_BYTES) > size);
      }
    }
  }

  @Test
  void aKeeperOfManyMessagesStallsNobodyAndSeesThemUnchanged() {
    connect(b -> b);
    int[] sizes = IntStream.range(0, 160).map(i -> SIZES[i % SIZES.length] + i).toArray();
    IntStream.of(sizes).forEach(size -> pair.client().send(1, bytes(size)));
    Await.until("all are kept", () -> keeper.loans.size() == sizes.length);
    for (int size : sizes) {
      try (Loan loan = keeper.nextLoan()) {
        assertArrayEquals(bytes(size), contentOf(loan.buffer()));
      }
    }
  }

  @Test
  void rangesOfOneMessageAreKeptAndReleasedApart() {
    keeper =
        new KeepingProbe() {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            super.onMessage(c, stream, buffer, at + 10, length - 30);
            super.onMessage(c, stream, buffer, at + 20, 7);
          }
        };
    connect(b -> b);
    Loan body = lend(LARGE);
    try (Loan word = keeper.nextLoan()) {
      assertArrayEquals(Arrays.copyOfRange(bytes(LARGE), 10, LARGE - 20), contentOf(body.buffer()));
      assertEquals(1, keeper.inPlace.get());
      body.release();
      for (int i = 1; i < 4; i++) {
        lend(LARGE - i).release();
        keeper.nextLoan().release();
      }
      assertArrayEquals(Arrays.copyOfRange(bytes(LARGE), 20, 27), contentOf(word.buffer()));
    }
  }

  @Test
  void aSecondReleaseFreesNothing() {
    connect(b -> b);
    for (int size : SIZES) {
      Loan first = lend(size);
      first.release();
      assertFalse(first.isHeld());
      assertEquals(0, first.length());
      try (Loan second = lend(size + 1)) {
        long kept = pair.serverSide().count(Counter.KEPT_BYTES);
        first.release();
        assertEquals(kept, pair.serverSide().count(Counter.KEPT_BYTES));
        lend(size + 2).release();
        assertArrayEquals(bytes(size + 1), contentOf(second.buffer()));
      }
    }
  }

  @Test
  void aHandlerThatReleasesItsLoanStillHasItsMessage() {
    Loan loan = new Loan();
    Gush receiver =
        new Gush(LARGE) {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int length) {
            assertTrue(c.keep(buffer, at, length, loan));
            assertThrows(IllegalStateException.class, () -> c.keep(buffer, at, length, loan));
            loan.release();
            super.onMessage(c, stream, buffer, at, length);
          }
        };
    Gush sender = new Gush(LARGE);
    pair = rig.connect(rig.transport(), sender, rig.transport(), receiver);
    sender.start();
    receiver.awaitReceived(60);
    sender.drainTo(receiver);
  }

  @Test
  void aFullBudgetRefusesToKeepAndLosesNoMessage() {
    int budget = 4 * LARGE;
    connect(b -> b.maxKeptBytes(budget));
    List<Loan> loans = new ArrayList<>();
    for (Loan loan; (loan = lend(LARGE)) != null; ) {
      loans.add(loan);
      assertTrue(pair.serverSide().count(Counter.KEPT_BYTES) <= budget);
    }
    assertEquals(3, loans.size());
    assertArrayEquals(bytes(LARGE), keeper.receive().bytes());
    loans.removeLast().release();
    loans.add(lend(LARGE));
    loans.forEach(Loan::release);
  }

  @Test
  void whatAMessageIsKeptInCountsAgainstTheBudgetBeforeItsSenderLeaves() {
    int budget = 2 << 20;
    connect(b -> b.maxKeptBytes(budget));
    lend(3 << 20);
    assertEquals(3 << 20, keeper.receive().bytes().length);
    try (Loan loan = lend(LARGE)) {
      pair.client().connection().close();
      keeper.assertClosedCleanly();
      long kept = pair.serverSide().count(Counter.KEPT_BYTES);
      assertTrue(kept <= budget, kept + " bytes");
      assertArrayEquals(bytes(LARGE), contentOf(loan.buffer()));
    }
  }

  @Test
  void loansOutliveTheirConnectionAndTheirTransport() {
    connect(b -> b);
    List<Loan> loans = IntStream.of(SIZES).mapToObj(this::lend).toList();
    List<Runnable> endings =
        List.of(
            () -> {
              pair.client().connection().abort(new RdmaException(Reason.REJECTED, "enough"));
              keeper.assertFailed(Reason.REJECTED, "enough");
            },
            pair.clientSide()::close,
            pair.serverSide()::close);
    for (Runnable ending : endings) {
      ending.run();
      for (int i = 0; i < SIZES.length; i++) {
        assertArrayEquals(bytes(SIZES[i]), contentOf(loans.get(i).buffer()));
      }
    }
    loans.forEach(Loan::release);
  }

  @Test
  void aViewThatOutlivesItsLoanAndItsTransportShowsZeros() {
    connect(b -> b);
    Loan loan = lend(LARGE);
    UnsafeBuffer stale = new UnsafeBuffer(loan.buffer());
    pair.serverSide().close();
    loan.release();
    assertThrows(IndexOutOfBoundsException.class, () -> loan.buffer().getByte(0));
    assertArrayEquals(new byte[LARGE], contentOf(stale));
  }

  private void connect(UnaryOperator<TransportBuilder> keepers) {
    pair = rig.connect(rig.transport(), new Probe(), rig.transport(keepers), keeper);
  }

  private Loan lend(int size) {
    pair.client().send(1, bytes(size));
    return keeper.nextLoanOrNone();
  }
}
