package io.rrdma.verbs.iwarp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a listener does about peers that never become connections. */
@Tag("host")
class ListeningTest {
  private static final Duration SHORT = Duration.ofMillis(100);
  private static final Duration NEVER = Duration.ofHours(1);
  private static final byte[] REQUEST = RawPeer.AS_SIW.encode(MpaFrame.Kind.REQUEST).array();

  @Test
  void anotherProtocolIsDroppedAtOnceAndLoggedOnce() throws IOException {
    List<String> logged = new CopyOnWriteArrayList<>();
    Logger logger = Logger.getLogger(IwarpEngine.class.getName());
    logger.setFilter(record -> !logged.add(record.getMessage()));
    try (Node node = new Node(new MpaAcceptor.Limits(8, NEVER, NEVER))) {
      InetSocketAddress address = Node.addressOf(node.listen());
      for (int i = 0; i < 9; i++) {
        try (RawPeer browser = new RawPeer(address)) {
          browser.write("GET /".getBytes(US_ASCII));
          browser.assertDropped();
        }
      }
      assertEquals(9, node.errorsCounted());
      assertEquals(1, logged.size());
      assertTrue(logged.getFirst().contains("other than iWARP"), logged::toString);
      node.connect(address).established.join();
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void aListenersTypeOfServiceMarksTheSocketsThatItAccepts() throws IOException {
    try (Node node = new Node()) {
      node.connect(Node.addressOf(node.listen(new Traffic(0x68, null)))).established.join();
      Tcp accepted = ((IwarpEndpoint) node.nextAccepted().endpoint).tcp;
      assertEquals(0x68, accepted.channel.getOption(StandardSocketOptions.IP_TOS));
    }
  }

  @Test
  void aHealthCheckIsNoError() throws IOException {
    try (Node node = new Node(new MpaAcceptor.Limits(1, NEVER, NEVER))) {
      InetSocketAddress address = Node.addressOf(node.listen());
      new RawPeer(address).close();
      node.connect(address).established.join();
      assertEquals(0, node.errorsCounted());
    }
  }

  @Test
  void aSilentPeerIsDroppedInTime() throws IOException {
    try (Node node = new Node(new MpaAcceptor.Limits(8, SHORT, SHORT));
        RawPeer silent = new RawPeer(Node.addressOf(node.listen()))) {
      silent.assertDropped();
      assertEquals(1, node.errorsCounted());
    }
  }

  @Test
  void tricklingDoesNotExtendTheDeadline() throws IOException {
    MpaFrame longest = new MpaFrame(0, 1, 0, 0, 0, new byte[512]);
    byte[] request = longest.encode(MpaFrame.Kind.REQUEST).array();
    try (Node node = new Node(new MpaAcceptor.Limits(8, SHORT, SHORT));
        RawPeer slow = new RawPeer(Node.addressOf(node.listen()))) {
      assertThrows(
          IOException.class,
          () -> {
            for (int i = 0; i < request.length - 1; i++) {
              slow.write(new byte[] {request[i]});
              Thread.sleep(SHORT.dividedBy(4)); // The pace of the trickle.
            }
          });
    }
  }

  @Test
  void aRequestMayComeByteByByte() throws IOException {
    try (Node node = new Node();
        RawPeer slow = new RawPeer(Node.addressOf(node.listen()))) {
      for (byte next : REQUEST) {
        slow.write(new byte[] {next});
      }
      assertEquals(2, slow.read(MpaFrame.Kind.REPLY).revision());
    }
  }

  @Test
  void silentPeersBeyondTheLimitMakeWayForARealOne() throws IOException {
    List<RawPeer> silent = new ArrayList<>();
    try (Node node = new Node(new MpaAcceptor.Limits(4, NEVER, SHORT))) {
      InetSocketAddress address = Node.addressOf(node.listen());
      for (int i = 0; i < 10; i++) {
        silent.add(new RawPeer(address));
      }
      node.connect(address).established.join();
      for (RawPeer early : silent.subList(0, 7)) {
        early.assertDropped();
      }
    } finally {
      for (RawPeer peer : silent) {
        peer.close();
      }
    }
  }

  @Test
  void joinersTakeTurnsUntilTheyLeave() {
    try (Node first = new Node();
        Node second = new Node();
        Node client = new Node()) {
      Connector.Binding binding = first.listen();
      Connector.Binding share = second.join(binding);
      for (Node expected : List.of(first, second, first, second)) {
        client.connect(Node.addressOf(binding));
        expected.nextAccepted().established.join();
      }
      second.run(share::close);
      for (int i = 0; i < 2; i++) {
        client.connect(Node.addressOf(binding));
        first.nextAccepted().established.join();
      }
    }
  }

  @Test
  void aPortIsFreeAsSoonAsItsListenerIsClosed() {
    try (Node node = new Node()) {
      Connector.Binding binding = node.listen();
      node.connect(Node.addressOf(binding)).established.join();
      Location again =
          node.call(
              () -> {
                binding.close();
                return node.connector
                    .listen(binding.location(), Traffic.DEFAULTS, _ -> {})
                    .location();
              });
      assertEquals(binding.location(), again);
    }
  }

  @Test
  void anotherHostsAddressIsNotCalledInUse() {
    // Binding sends nothing.
    InetSocketAddress foreign = new InetSocketAddress(InetAddress.ofLiteral("203.0.113.1"), 0);
    assertEquals(
        RdmaException.Reason.UNREACHABLE,
        assertThrows(RdmaException.class, () -> Sockets.listen(foreign).close()).reason());
  }

  @Test
  void endedConnectionsLeaveNoSocket() {
    try (Node node = new Node()) {
      Node.End client = node.connect(Node.addressOf(node.listen()));
      Node.End server = node.nextAccepted();
      server.established.join();
      node.run(client.endpoint::close);
      assertTrue(server.ended.join().isEmpty());
      node.run(server.endpoint::close);
      Await.until(
          "only the listener is left", () -> node.call(node.connector.host.resources::size) == 1);
    }
  }
}
