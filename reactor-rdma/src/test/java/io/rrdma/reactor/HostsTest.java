package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.ECHO;
import static io.rrdma.reactor.Rig.NEVER;
import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.awaitCount;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.RdmaException.Reason;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One host leaves room for another. Clients over shm and clients over loopback are two hosts. */
@Tag("host")
class HostsTest extends RigTest {
  private String greedy;
  private String other;

  HostsTest() {
    super(Setup.plain());
  }

  @Test
  void ofAServersConnections() {
    serve(basics().maxConnections(10));
    for (int i = 0; i < 9; i++) {
      assertWorks(client(greedy));
    }
    assertFails(Reason.LIMIT_REACHED, false, "nine tenths", client(greedy).request(ECHO, ""));
    assertWorks(client(other));
  }

  @Test
  void ofATransportsConnections() {
    rig.serverSide(builder -> builder.maxConnections(8));
    serve(basics());
    for (int i = 0; i < 8; i++) {
      assertWorks(client(greedy));
    }
    assertFails(Reason.LIMIT_REACHED, false, "maxConnections", client(greedy).request(ECHO, ""));
    assertWorks(client(other));
  }

  @Test
  void ofOpenCalls() {
    RdmaServer server = serve(basics().maxOpenCalls(20));
    RdmaClient client = client(greedy);
    for (int i = 0; i < 18; i++) {
      Recorder.of(client.request(NEVER, ""), 1);
    }
    awaitCount(server, CallCounter.OPEN_CALLS, 18);
    assertFails(Reason.LIMIT_REACHED, false, "maxOpenCalls", client(greedy).request(ECHO, ""));
    assertWorks(client(other));
  }

  @Test
  void ofBufferedBytes() {
    RdmaServer server = serve(basics().maxBufferedBytes(200_000));
    String large = "x".repeat(300_000);
    Recorder.of(client(greedy).request(NEVER, large), 1);
    awaitCount(server, CallCounter.OPEN_CALLS, 1);
    assertFails(Reason.LIMIT_REACHED, false, "BufferedBytes", client(greedy).request(ECHO, large));
    assertEquals(large, client(other).request(ECHO, large).block(PATIENCE));
  }

  private RdmaServer serve(ServerBuilder builder) {
    RdmaServer server = rig.serve(builder, "127.0.0.1:0");
    other = server.address().toString();
    greedy = "iwarp://" + other;
    return server;
  }

  private RdmaClient client(String address) {
    return rig.connect(RdmaClient.builder(), address);
  }
}
