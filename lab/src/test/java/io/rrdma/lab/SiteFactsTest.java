package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Background;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import java.util.Properties;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The settings of a RoCE site, from a server's or a client's properties down to an adapter. */
@Tag("stand-in")
class SiteFactsTest {
  private static final boolean INFINIBAND = StandIn.PROFILE.equals("mlx5-ib");

  @Test
  void aClientsSettingsReachTheAdapter() {
    Properties site = new Properties();
    site.setProperty("rrdma.transport.trafficClass", "138");
    site.setProperty("rrdma.transport.ackTimeout", "8ms");
    try (RdmaServer server = RdmaServer.builder().bind(Lab.ENGINE.newAddress()).block();
        RdmaClient client = RdmaClient.builder().properties(site).to(server.address().toString())) {
      client.connect().block();
      assertEquals(138, StandIn.fact("tos"));
      assertEquals(INFINIBAND || Lab.isIwarp() ? 0 : 138, StandIn.fact("traffic_class"));
      assertEquals(Lab.isIwarp() ? 0 : 11, StandIn.fact("ack_timeout"));
    }
  }

  @Test
  void doctorNamesTheKindOfGidThatTheLinkUses() {
    String said = new Background("doctor rdma://127.0.0.1:7476").awaitExit(1); // Nobody listens.
    String gid = INFINIBAND ? "0 (InfiniBand)" : Lab.isIwarp() ? "0 (iWARP)" : " (RoCE v2)";
    assertTrue(said.contains("rdma would use " + Lab.device() + " port 1"), said);
    assertTrue(said.contains(gid), said);
  }
}
