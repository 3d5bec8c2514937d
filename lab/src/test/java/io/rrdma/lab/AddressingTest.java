package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Tag("guest")
class AddressingTest {
  @Test
  void aWildcardListenerServesTheDevice() {
    try (Pair pair = new Pair(Address.parse("rdma://0.0.0.0:0"), host(Lab.HOST), Pair.PATIENT)) {
      assertEquals(Lab.device(), pair.server.id.device().name());
      assertEquals(Lab.HOST, pair.server.id.localAddress().host());
    }
  }

  @Test
  void ipv6Connects() {
    Lab.shell("ip addr add 2001:db8::7/64 nodad dev " + Lab.link());
    try (Pair pair = connectOnceListed("[2001:db8::7]")) {
      assertEquals(Lab.device(), pair.client.id.device().name());
      assertEquals(
          InetAddress.ofLiteral("2001:db8::7"),
          InetAddress.ofLiteral(pair.server.id.remoteAddress().host()));
    } finally {
      Lab.shell("ip addr del 2001:db8::7/64 dev " + Lab.link());
    }
  }

  @Test
  void theChosenSourceIsUsedAndATypeOfServiceIsAccepted() {
    Lab.shell("ip addr add 198.51.100.9/32 dev " + Lab.link());
    var options = Pair.PATIENT.withSource(InetAddress.ofLiteral("198.51.100.9"));
    try {
      Lab.awaitUsable("198.51.100.9");
      try (Pair pair = new Pair(Lab.anyPort(), a -> a, options.withTypeOfService(0x68))) {
        assertEquals("198.51.100.9", pair.server.id.remoteAddress().host());
      }
    } finally {
      Lab.shell("ip addr del 198.51.100.9/32 dev " + Lab.link());
    }
  }

  @Test
  void aLoopbackListenerServesThisHost() {
    for (UnaryOperator<Address> target : List.of(host("localhost"), host(Lab.HOST))) {
      try (Pair pair = new Pair(Address.parse("rdma://127.0.0.1:0"), target, Pair.PATIENT)) {
        assertEquals(pair.client.id.device(), pair.server.id.device());
      }
    }
  }

  /** The other host is a software iWARP client, on an address that no interface has. */
  @Test
  void aLoopbackListenerTurnsOtherHostsAway() {
    assumeTrue(Lab.isIwarp(), "the guest has no second RoCE host");
    Lab.shell("ip route add local 203.0.113.0/24 dev eth1");
    Pair.End server = new Pair.End();
    Pair.End client = new Pair.End();
    try (ConnectionManager manager = ConnectionManager.open();
        CmListener listener =
            manager.listen(Address.parse("rdma://127.0.0.1:0"), server.events::add)) {
      client.dial(
          manager,
          Address.parse("iwarp://" + Lab.HOST + ":" + listener.address().port()),
          Pair.PATIENT.withSource(InetAddress.ofLiteral("203.0.113.5")));
      client.await(CmEvent.Rejected.class);
      assertTrue(server.events.isEmpty(), server.events::toString);
    } finally {
      Lab.shell("ip route del local 203.0.113.0/24 dev eth1");
    }
  }

  @Test
  void onlyAnIwarpDeviceSharesItsPortsWithTcp() throws IOException {
    try (ServerSocket tcp = new ServerSocket(0, 1, InetAddress.ofLiteral(Lab.HOST));
        ConnectionManager manager = ConnectionManager.open()) {
      Address same = Address.parse("rdma://" + Lab.HOST + ":" + tcp.getLocalPort());
      if (Lab.isIwarp()) {
        assertFails(Reason.ADDRESS_IN_USE, "TCP port", () -> manager.listen(same, _ -> {}));
      } else {
        assertEquals(same, manager.listen(same, _ -> {}).address());
      }
      Address wildcard = Address.parse("rdma://0.0.0.0:" + tcp.getLocalPort());
      assertFails(Reason.ADDRESS_IN_USE, "in use", () -> manager.listen(wildcard, _ -> {}));
    }
  }

  @Test
  void aBareAddressIsServedOverRdmaThoughSiwCannotShareItsPort() {
    Route<String, String> echo = Route.of("echo", Codec.utf8(), Codec.utf8());
    Properties rdmaOnly = new Properties();
    rdmaOnly.setProperty("rrdma.transport.requireRdma", "true");
    for (String host : List.of(Lab.HOST, "0.0.0.0")) {
      try (RdmaServer server =
              RdmaServer.builder().onRequest(echo, Mono::just).bind(host + ":0").block();
          RdmaClient client =
              RdmaClient.builder()
                  .properties(rdmaOnly)
                  .to(Lab.HOST + ":" + server.address().port())) {
        assertEquals("rdma", client.connect().block().engine());
        assertEquals("ping", client.request(echo, "ping").block());
      }
    }
  }

  @Test
  void anAddressOfNoDeviceIsNamed() {
    Lab.shell(
        "ip link add plain0 type dummy; ip addr add 198.18.0.1/24 dev plain0; ip link set plain0 up");
    try (ConnectionManager manager = ConnectionManager.open()) {
      for (String host : new String[] {"198.18.0.1", "198.18.0.2"}) {
        Address address = Address.parse("rdma://" + host + ":7471");
        assertFails(
            Reason.UNREACHABLE,
            host + " belongs to no RDMA device",
            () -> manager.listen(address, _ -> {}));
        assertFails(Reason.UNREACHABLE, "No RDMA device leads to", () -> resolve(manager, address));
      }
    } finally {
      Lab.shell("ip link del plain0");
    }
  }

  /** siw would wait two minutes for TCP, and keep the queue pair from closing meanwhile. */
  @Test
  void aHostThatNeverAnswersTimesOutAndHoldsNothingUp() {
    Pair.End client = new Pair.End();
    long start = System.nanoTime();
    try (ConnectionManager manager = ConnectionManager.open()) {
      client.dial(
          manager,
          Address.parse("rdma://" + Lab.silentNeighbour() + ":7471"),
          Pair.PATIENT.withTimeout(Duration.ofSeconds(4)));
      assertEquals(Reason.TIMED_OUT, client.await(CmEvent.Failed.class).cause().reason());
      client.id.close();
    }
    assertTrue(System.nanoTime() - start < Duration.ofSeconds(60).toNanos());
  }

  @Test
  void aRenamedDeviceIsStillTheSameDevice() {
    String name = Lab.device();
    try (Pair pair = new Pair()) {
      Lab.shell("rdma dev set " + name + " name renamed0");
      try {
        Pair.End again = new Pair.End();
        pair.manager.resolve(pair.client.id.remoteAddress(), Pair.PATIENT, again.events::add);
        assertEquals(pair.client.id.device(), again.await(CmEvent.Resolved.class).id().device());
      } finally {
        Lab.shell("rdma dev set renamed0 name " + name);
      }
    }
  }

  private static Pair connectOnceListed(String host) {
    Lab.awaitUsable(host);
    return new Pair(Address.parse("rdma://" + host + ":0"), a -> a, Pair.PATIENT);
  }

  static void resolve(ConnectionManager manager, Address address) {
    Pair.End end = new Pair.End();
    manager.resolve(address, Pair.PATIENT, end.events::add);
    throw end.await(CmEvent.Failed.class).cause();
  }

  private static UnaryOperator<Address> host(String host) {
    return listening -> Address.parse("rdma://" + host + ":" + listening.port());
  }

  static void assertFails(Reason reason, String words, Runnable call) {
    RdmaException failure = assertThrows(RdmaException.class, call::run);
    assertTrue(failure.getMessage().contains(words), failure::getMessage);
    assertEquals(reason, failure.reason(), failure::getMessage);
  }
}
