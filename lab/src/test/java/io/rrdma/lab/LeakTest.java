package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.transport.Transport;
import java.io.File;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class LeakTest {
  private static final Route<String, String> ECHO = Route.of("echo", Codec.utf8(), Codec.utf8());

  @Test
  void twoHundredConnectionsLeaveNoDescriptorQueuePairOrRegion() {
    // librdmacm keeps a context for the life of the process.
    try (RdmaServer server = server();
        Transport transport = Transport.builder().build()) {
      call(server, transport);
    }
    awaitNoEventThread();
    Map<String, Long> idle = held();
    try (RdmaServer server = server();
        Transport transport = Transport.builder().build()) {
      call(server, transport);
      assertNotEquals(idle, held(), "The count must see what is open");
      awaitHeld("qp", idle.get("qp"));
      long regions = held().get("mr");
      for (int i = 0; i < 200; i++) {
        call(server, transport);
      }
      awaitHeld("qp", idle.get("qp"));
      // The pools may have grown for connections that overlapped, but not with their number.
      assertTrue(held().get("mr") <= regions + 8, () -> regions + " regions became " + held());
    }
    awaitNoEventThread();
    // What an earlier test was still closing may have gone too.
    Await.until(
        "no more is held than " + idle,
        () -> held().entrySet().stream().allMatch(now -> now.getValue() <= idle.get(now.getKey())));
  }

  private static RdmaServer server() {
    return RdmaServer.builder().onRequest(ECHO, Mono::just).bind(Lab.ENGINE.newAddress()).block();
  }

  private static void call(RdmaServer server, Transport transport) {
    try (RdmaClient client =
        RdmaClient.builder().transport(transport).to(server.address().toString())) {
      assertEquals("ping", client.request(ECHO, "ping").block());
    }
  }

  private static void awaitHeld(String kind, long count) {
    Await.until(kind + " is back to " + count, () -> held().get(kind) <= count);
  }

  private static void awaitNoEventThread() {
    Await.until(
        "the event thread ends",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("rrdma-events")));
  }

  /** What this process has. */
  private static Map<String, Long> held() {
    Map<String, Long> counts = new TreeMap<>();
    for (String kind : new String[] {"qp", "mr", "cq", "pd", "cm_id", "ctx"}) {
      counts.put(kind, StandIn.PROFILE.isEmpty() ? inKernel(kind) : inStandIn(kind));
    }
    counts.put("fd", (long) new File("/proc/self/fd").list().length);
    return counts;
  }

  private static long inKernel(String kind) {
    String mine = " pid " + ProcessHandle.current().pid() + " ";
    return Program.succeed("rdma", "res", "show", kind)
        .lines()
        .filter(line -> line.contains(mine))
        .count();
  }

  private static long inStandIn(String kind) {
    return StandIn.fact(Map.of("cm_id", "ids", "ctx", "contexts").getOrDefault(kind, kind + "s"));
  }
}
