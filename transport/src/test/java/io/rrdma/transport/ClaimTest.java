package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class ClaimTest extends RigTest {
  private static final int LARGE = 1 << 20;

  private final Claim claim = new Claim();
  private Rig.Pair pair;

  ClaimTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void connect() {
    pair = rig.pair();
  }

  @Test
  void aClaimOfAnySizeArrivesWholeAndInOrder() {
    int small = pair.client().connection().maxClaimBytes();
    int[] sizes = {0, 1, small, small + 1, 64 << 10, 5, (128 << 10) + 1, 5 << 20, LARGE, 7};
    for (int size : sizes) {
      withClaim(
          size,
          _ -> {
            claim.buffer().putBytes(0, bytes(claim.length()));
            claim.commit();
          });
    }
    for (int size : sizes) {
      assertArrayEquals(bytes(size), pair.server().receive().bytes());
    }
  }

  @Test
  void aShorterCommitSendsOnlyThatMuch() {
    int small = pair.client().connection().maxClaimBytes();
    int[] sizes = {300_000, 0, 100, small, small + 1, LARGE - 1, 0, LARGE};
    for (int size : sizes) {
      withClaim(
          LARGE,
          _ -> {
            claim.buffer().putBytes(0, bytes(size));
            assertThrows(IndexOutOfBoundsException.class, () -> claim.commit(LARGE + 1));
            assertThrows(IndexOutOfBoundsException.class, () -> claim.commit(-1));
            claim.commit(size);
          });
    }
    for (int size : sizes) {
      assertArrayEquals(bytes(size), pair.server().receive().bytes());
    }
    assertEquals(IntStream.of(sizes).sum(), pair.serverSide().count(Counter.BYTES_RECEIVED));
  }

  @Test
  void abortedClaimsSendNothingAndKeepNoRoom() {
    for (int i = 0; i < 200; i++) {
      withClaim(LARGE, _ -> claim.abort());
    }
    assertNextIsAnOffer();
  }

  @Test
  void aClaimThatIsLeftOpenEndsWithTheTurn() {
    CompletableFuture<Integer> claimed = new CompletableFuture<>();
    withClaim(LARGE, _ -> claimed.complete(claim.length()));
    assertEquals(LARGE, Probe.get(claimed));
    Await.until("the claim has ended", () -> pair.client().call(_ -> claim.length()) == 0);
    pair.client().call(_ -> assertThrows(IllegalStateException.class, claim::commit));
    assertThrows(IndexOutOfBoundsException.class, () -> claim.buffer().putLong(0, 1));
    assertNextIsAnOffer();
  }

  @Test
  void nothingPassesAnOpenClaim() {
    withClaim(
        LARGE,
        c -> {
          assertThrows(IllegalStateException.class, () -> Probe.offer(c, 2, bytes(8)));
          assertThrows(IllegalStateException.class, () -> Probe.offer(c, 2, bytes(LARGE)));
          assertThrows(IllegalStateException.class, () -> c.tryClaim(2, LARGE, new Claim()));
          claim.buffer().putBytes(0, bytes(LARGE));
          claim.commit();
        });
    assertArrayEquals(bytes(LARGE), pair.server().receive().bytes());
  }

  @Test
  void aClaimEndsWithItsConnection() {
    CompletableFuture<Integer> left = new CompletableFuture<>();
    withClaim(
        LARGE,
        c -> {
          c.abort(new RdmaException(Reason.REJECTED, "enough"));
          left.complete(claim.length());
        });
    assertEquals(0, Probe.get(left));
    pair.server().assertFailed(Reason.REJECTED, "enough");
    assertEquals(0, pair.server().messages.size());
  }

  private void withClaim(int length, Consumer<Connection> action) {
    pair.client()
        .submit(
            c -> {
              OfferResult result = c.tryClaim(1, length, claim);
              if (result == OfferResult.ACCEPTED) {
                action.accept(c);
              }
              return result;
            });
  }

  private void assertNextIsAnOffer() {
    pair.client().send(1, bytes(LARGE - 3));
    assertArrayEquals(bytes(LARGE - 3), pair.server().receive().bytes());
  }
}
