package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.cm.ListenOptions;
import io.rrdma.testing.Await;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the accepting side's queue pair is given, when the client has set type of service 32. */
@Tag("stand-in")
class ListenOptionsTest {
  private boolean roce;

  @Test
  void aListenersOwnOptionsReplaceTheRequests() {
    List<Long> given =
        accept(
            ListenOptions.defaults().withTypeOfService(106).withAckTimeout(Duration.ofSeconds(1)));
    assertEquals(List.of(roce ? 106L : 0L, Lab.isIwarp() ? 0L : 18L), given);
  }

  @Test
  void withoutThemRoceFollowsTheRequestWhoseTimeOutIs537Ms() {
    List<Long> given = accept(ListenOptions.defaults());
    assertEquals(roce ? 32L : 0L, given.getFirst());
    if (roce) {
      assertEquals(17L, given.getLast());
    }
  }

  /** The stand-in keeps the last values, so the client is held back until they are read. */
  private List<Long> accept(ListenOptions options) {
    Pair.End client = new Pair.End();
    Pair.End server = new Pair.End();
    CompletableFuture<Void> read = new CompletableFuture<>();
    try (DriverThread dialling = new DriverThread("dialling");
        ConnectionManager clients =
            ConnectionManager.open(dialling.driver(), EngineOptions.DEFAULTS);
        ConnectionManager servers = ConnectionManager.open()) {
      var listener = servers.listen(Lab.anyPort(), options, server.events::add);
      client.dial(clients, listener.address(), Pair.PATIENT.withTypeOfService(32));
      CmId id = server.equip(server.await(CmEvent.ConnectRequest.class).id());
      roce = !Lab.isIwarp() && id.device().port(id.port()).linkLayer() == LinkLayer.ETHERNET;
      dialling.driver().execute(read::join);
      try {
        id.accept(ConnectParameters.defaults());
        Await.until(
            "the queue pair is ready",
            () -> server.queuePair.state() == QueuePair.State.READY_TO_SEND);
        return List.of(StandIn.fact("traffic_class"), StandIn.fact("ack_timeout"));
      } finally {
        read.complete(null);
      }
    }
  }
}
