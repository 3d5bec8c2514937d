package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class SlowNameTest {
  @Test
  void aLoopServesWhileTheHostOfANewListenerIsLookedUp() {
    try (Rig rig = new Rig(new Setup(TestEngine.parse("iwarp"), Threading.SHARED))) {
      Transport transport = rig.transport();
      Rig.Pair pair = rig.connect(rig.transport(), new Probe(), transport, new Probe());
      var listening =
          CompletableFuture.runAsync(
              () -> transport.listen("iwarp://listener." + TestNames.SLOW + ":0", new Probe()));
      try {
        Await.until("the name is asked for", TestNames.ANSWERS::hasQueuedThreads);
        pair.client().send(1, Probe.bytes(100));
        assertArrayEquals(Probe.bytes(100), pair.server().receive().bytes());
      } finally {
        TestNames.ANSWERS.release();
      }
      Await.until("the unknown name is refused", listening::isCompletedExceptionally);
    }
  }
}
