package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("host")
class ExhaustedPoolTest {
  private static final int BUFFER_BYTES = 256;
  private static final int FROZEN = 2;

  @ParameterizedTest
  @CsvSource({"shm,false", "iwarp,false", "shm,true"})
  void aConnectionSendsWhileFrozenPeersHoldAPoolThatCannotGrow(String scheme, boolean adapter) {
    FaultyEngine engine = new FaultyEngine(scheme);
    CompletableFuture<Boolean> thawed = new CompletableFuture<>();
    try (Rig rig = new Rig(new Setup(TestEngine.parse(scheme), Threading.SHARED))) {
      Transport sender =
          rig.transport(
              b ->
                  Rig.smallest(b)
                      .engines(() -> List.of(adapter ? engine.asAdapter(false) : engine)));
      Transport frozenSide = rig.transport(Rig::smallest);
      List<Probe> toFrozen = new ArrayList<>();
      for (int i = 0; i < FROZEN; i++) {
        toFrozen.add(rig.connect(frozenSide, new Probe(), sender, new Probe()).server());
      }
      Connection onFrozenLoop =
          rig.connect(frozenSide, new Probe(), sender, new Probe()).client().connection();
      Rig.Pair lively = rig.connect(rig.transport(), new Probe(), sender, new Probe());
      engine.full = true;
      try {
        CompletableFuture<Boolean> frozen = new CompletableFuture<>();
        assertTrue(
            onFrozenLoop.execute(
                () -> {
                  frozen.complete(true);
                  var _ = thawed.join();
                }));
        Probe.get(frozen);
        toFrozen.forEach(probe -> probe.send(1, bytes(100 * BUFFER_BYTES)));
        Await.until(
            "the frozen peers hold the whole pool",
            () ->
                sender.count(Counter.CREDIT_STALLS) > 0
                    && sender.count(Counter.SEND_BUFFERS_IN_USE)
                        == sender.count(Counter.SEND_BUFFERS));

        lively.server().send(1, bytes(100 * BUFFER_BYTES));
        assertArrayEquals(bytes(100 * BUFFER_BYTES), lively.client().receive().bytes());
        lively.server().connection().close();
        lively.client().assertClosedCleanly();
      } finally {
        thawed.complete(true);
      }
    }
  }
}
