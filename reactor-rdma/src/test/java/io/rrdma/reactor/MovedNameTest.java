package io.rrdma.reactor;

import static io.rrdma.reactor.ReconnectTest.patient;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.TestEngine;
import io.rrdma.testing.TestNames;
import io.rrdma.transport.Threading;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs the JVM's cache of names turned off, as the build does. */
@Tag("host")
class MovedNameTest extends RigTest {
  private static final String NAME = "moving.test";

  MovedNameTest() {
    super(new Setup(TestEngine.parse("iwarp"), Threading.SHARED, false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"iwarp://", ""})
  void aClientResolvesItsNameAgainWhenItReconnects(String scheme) {
    RdmaServer first = rig.serve(basics(), "iwarp://127.0.0.1:0");
    int port = first.address().port();
    RdmaServer second = rig.serve(basics(), "iwarp://127.0.0.2:" + port);
    TestNames.GIVEN.put(NAME, "127.0.0.1");
    RdmaClient client = rig.connect(patient(), scheme + NAME + ":" + port);
    assertWorks(client);

    TestNames.GIVEN.put(NAME, "127.0.0.2");
    Peer peer = client.connect().block(PATIENCE);
    peer.disconnect();
    peer.onClose().block(PATIENCE);
    assertWorks(client);
    assertEquals(1, first.count(CallCounter.CALLS_SERVED));
    assertEquals(1, second.count(CallCounter.CALLS_SERVED));
  }
}
