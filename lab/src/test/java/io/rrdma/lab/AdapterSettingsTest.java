package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.transport.Transport;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.GidEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the engine learns from an adapter, and what it asks of one. */
@Tag("stand-in")
class AdapterSettingsTest {
  private static final boolean MLX5 = StandIn.PROFILE.startsWith("mlx5");
  private static final boolean MANA = StandIn.PROFILE.equals("mana");
  private static final boolean ROCE = !Set.of("mlx5-ib", "irdma").contains(StandIn.PROFILE);

  @Test
  void aCapabilityIsClaimedOnlyWhereItWorks() {
    Set<Capability> asked =
        EnumSet.of(
            Capability.UNRELIABLE_CONNECTIONS,
            Capability.DATAGRAMS,
            Capability.SOLICITED_EVENTS,
            Capability.SHARED_RECEIVE_QUEUES,
            Capability.SEND_BATCHES,
            Capability.ATOMICS);
    Set<Capability> expected = EnumSet.copyOf(asked);
    expected.removeIf(
        c -> MANA || Lab.isIwarp() || (c == Capability.UNRELIABLE_CONNECTIONS && !MLX5));
    try (Pair pair = new Pair()) {
      asked.removeIf(capability -> !pair.client.id.device().supports(capability));
    }
    assertEquals(expected, asked);
  }

  @Test
  void theGidTableIsReadWithItsTypesAndWithoutItsHoles() {
    try (Pair pair = new Pair()) {
      List<GidEntry> gids = pair.client.id.device().gids(1);
      assertFalse(gids.isEmpty());
      assertEquals(ROCE, gids.size() > 1);
      for (GidEntry entry : gids) {
        boolean second = entry.index() % 2 == 1;
        assertEquals(
            !ROCE
                ? GidEntry.Type.INFINIBAND
                : second ? GidEntry.Type.ROCE_V2 : GidEntry.Type.ROCE_V1,
            entry.type());
      }
    }
  }

  @Test
  void theTypeOfServiceAndTheAckTimeOutReachTheAdapter() {
    var options = Pair.PATIENT.withTypeOfService(106).withAckTimeout(Duration.ofMillis(67));
    try (var _ = new Pair(Lab.anyPort(), UnaryOperator.identity(), options)) {
      assertEquals(106, StandIn.fact("tos"));
      assertEquals(ROCE ? 106 : 0, StandIn.fact("traffic_class"));
      assertEquals(Lab.isIwarp() ? 0 : 14, StandIn.fact("ack_timeout"));
      assertEquals(Lab.isIwarp() ? 0 : 12, StandIn.fact("min_rnr_timer"));
    }
  }

  @Test
  void bothEndsAgreeOnEceWhereTheAdapterHasIt() {
    StandIn.set("ece_connections", 0);
    try (var _ = new Pair()) {
      assertEquals(MLX5 ? 2 : 0, StandIn.fact("ece_connections"));
    }
  }

  @Test
  void buffersAreRegisteredWithRelaxedOrdering() {
    StandIn.set("relaxed_registrations", 0);
    try (Transport transport = Transport.builder().build()) {
      var _ = DrivenEnd.connect(transport, transport);
      assertTrue(StandIn.fact("relaxed_registrations") > 0);
    }
  }

  /** Both ends of each connection are in this process, so the limit is twice the usual one. */
  @Test
  void sixteenBusyConnectionsFit8MibOfLockedMemoryInPagesOf64Kib() {
    long page = StandIn.fact("page_bytes");
    long limit = StandIn.fact("lock_limit_bytes");
    StandIn.set("page_bytes", 64 << 10);
    StandIn.set("lock_limit_bytes", StandIn.fact("locked_bytes") + (16 << 20));
    try (Transport client = Transport.builder().build();
        Transport server = Transport.builder().build()) {
      List<List<DrivenEnd>> connections = new ArrayList<>();
      for (int i = 0; i < 16; i++) {
        connections.add(DrivenEnd.connect(client, server));
      }
      byte[] message = new byte[1 << 20];
      connections.forEach(ends -> ends.forEach(end -> end.send(message)));
      connections.forEach(
          ends -> ends.forEach(end -> assertEquals(message.length, end.receive().length)));
    } finally {
      StandIn.set("page_bytes", page);
      StandIn.set("lock_limit_bytes", limit);
    }
  }
}
