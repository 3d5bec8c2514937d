package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A peer that sends no private data, as rping does. RoCE pads that with zeros. */
class ForeignPeerTest {
  private final Pair.End foreign = new Pair.End();
  @AutoClose private final ConnectionManager manager = ConnectionManager.open();

  @Test
  void aClientSaysThatItsServerIsNotReactorRdma() {
    try (CmListener listener =
            manager.listen(
                Lab.anyPort(),
                Await.PATIENCE,
                event -> {
                  if (event instanceof CmEvent.ConnectRequest) {
                    foreign.equip(event.id()).accept(ConnectParameters.defaults());
                  }
                });
        RdmaClient client = RdmaClient.to(listener.address().toString())) {
      RdmaException failure = assertThrows(RdmaException.class, () -> client.connect().block());
      assertEquals(RdmaException.Reason.PROTOCOL_VIOLATION, failure.reason(), failure::getMessage);
      assertTrue(failure.getMessage().contains("not Reactor RDMA"), failure::getMessage);
    }
  }

  @Test
  void aServerRejectsAClientThatIsNotReactorRdma() {
    try (RdmaServer server = RdmaServer.builder().bind(Lab.ENGINE.newAddress()).block()) {
      foreign.dial(manager, server.address(), Pair.PATIENT);
      byte[] reason = foreign.await(CmEvent.Rejected.class).privateData();
      assertTrue(new String(reason, StandardCharsets.UTF_8).contains("not Reactor RDMA"));
    }
  }
}
