package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rrdma.cli.Background;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The settings of a RoCE site, and what {@code doctor} says, against the kernel's own account. */
@Tag("guest")
class SiteSettingsTest {
  private static final String SECOND = "198.51.100.11";

  private final List<Transport> transports = new ArrayList<>();

  @AfterEach
  void closeTransports() {
    transports.forEach(Transport::close);
  }

  @Test
  void theClientsClassAndTimeOutReachBothQueuePairsUnlessTheServerHasItsOwn() {
    assumeFalse(Lab.isIwarp(), "iWARP leaves both to TCP");
    // The kernel lengthens the time-out in a request by the device's delay of acknowledgements.
    assertEquals(
        List.of(104, 14, 104, 16),
        marks(DrivenEnd.connect(transport(SiteSettingsTest::site), transport(b -> b))));
    Transport server = transport(b -> b.trafficClass(40).ackTimeout(Duration.ofSeconds(1)));
    assertEquals(
        List.of(104, 14, 40, 18),
        marks(DrivenEnd.connect(transport(SiteSettingsTest::site), server)));
  }

  @Test
  void theSourceIsUsedAndDoctorNamesItsGid() {
    Lab.shell("ip addr add " + SECOND + "/32 dev " + Lab.link());
    try {
      Lab.awaitUsable(SECOND);
      List<DrivenEnd> ends =
          DrivenEnd.connect(transport(b -> b.sourceAddress(SECOND)), transport(b -> b));
      assertEquals(SECOND, ends.getLast().connected.join().remoteAddress().host());

      String said = // Nobody listens there.
          new Background("doctor rdma://%s:7476 --source-address %s".formatted(Lab.HOST, SECOND))
              .awaitExit(1);
      String expected = "rdma would use %s port 1 from %s, GID ".formatted(Lab.device(), SECOND);
      if (Lab.isIwarp()) {
        assertTrue(said.contains(expected + "0 (iWARP)"), said);
      } else {
        QueuePairWay way = QueuePairWay.of(ends.getFirst().connected.join());
        String gid = "0000:0000:0000:0000:0000:ffff:c633:640b";
        assertTrue(
            said.contains(
                expected + "%d (RoCE v2) %s, MTU %d".formatted(way.gidIndex(), gid, way.mtu())),
            said);
      }
    } finally {
      closeTransports();
      Lab.shell("ip addr del " + SECOND + "/32 dev " + Lab.link());
    }
  }

  @Test
  void aDeviceCarriesWhatIsMadeAndAcceptedAndAnotherIsRefusedByName() {
    Transport own = transport(b -> b.device(Lab.device()));
    assertEquals(
        Lab.HOST, DrivenEnd.connect(own, own).getLast().connected.join().remoteAddress().host());

    String other = Lab.isIwarp() ? "rxe0" : "siw0";
    Transport elsewhere = transport(b -> b.device(other));
    String named = "rrdma.transport.device is " + other;
    assertRefused(named, () -> elsewhere.listen(Lab.ENGINE.newAddress(), new DrivenEnd()));

    int port = elsewhere.listen("rdma://0.0.0.0:0", new DrivenEnd()).address().port();
    DrivenEnd turnedAway = new DrivenEnd();
    own.connect("rdma://" + Lab.HOST + ":" + port, turnedAway);
    assertRefused(named, () -> DrivenEnd.await(turnedAway.connected));

    DrivenEnd astray = new DrivenEnd();
    transport(b -> b.device(other).connectTimeout(Duration.ofSeconds(2)))
        .connect(own.listen(Lab.ENGINE.newAddress(), new DrivenEnd()).address().toString(), astray);
    assertRefused(named, () -> DrivenEnd.await(astray.connected));

    assertRefused(named, () -> transport(b -> b.device(other).sourceAddress(Lab.HOST)));
  }

  private static TransportBuilder site(TransportBuilder builder) {
    return builder.trafficClass(104).ackTimeout(Duration.ofMillis(67));
  }

  private static void assertRefused(String words, Runnable call) {
    String message = assertThrows(RuntimeException.class, call::run).getMessage();
    assertTrue(message.contains(words), message);
  }

  private static List<Integer> marks(List<DrivenEnd> ends) {
    return ends.stream()
        .map(end -> QueuePairWay.of(end.connected.join()))
        .flatMap(way -> Stream.of(way.trafficClass(), way.ackTimeout()))
        .toList();
  }

  private Transport transport(UnaryOperator<TransportBuilder> settings) {
    transports.add(settings.apply(Transport.builder().properties(System.getProperties())).build());
    return transports.getLast();
  }
}
