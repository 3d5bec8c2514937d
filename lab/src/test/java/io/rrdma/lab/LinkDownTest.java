package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Background;
import io.rrdma.cm.Address;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** One test, and the last of a run, since the guest's link can go down only once. */
@Tag("guest")
class LinkDownTest {
  private static final Route<String, String> NEVER = Route.of("never", Codec.utf8(), Codec.utf8());

  @Test
  void aLinkThatGoesDownIsAnEventEndsOpenCallsAndIsNamedToNewOnes() {
    AtomicBoolean called = new AtomicBoolean();
    List<DeviceEvent> events = new CopyOnWriteArrayList<>();
    Background watcher = new Background("events --json -n 1 -d " + Lab.device());
    try (Device device = Devices.open(Lab.device());
        RdmaServer server =
            RdmaServer.builder()
                .onRequest(NEVER, _ -> Mono.<String>never().doOnSubscribe(_ -> called.set(true)))
                .bind(Lab.ENGINE.newAddress())
                .block();
        RdmaClient client = RdmaClient.to(server.address().toString());
        ConnectionManager manager = ConnectionManager.open()) {
      var _ = RdmaFlux.events(device).subscribe(events::add);
      CompletableFuture<String> call =
          client.withTimeout(Await.PATIENCE.multipliedBy(2)).request(NEVER, "").toFuture();
      Await.until("the call is open", called::get);
      watcher.awaitOutput("watching");

      Lab.shell("ip link set " + Lab.link() + " down");

      DeviceEvent down = new DeviceEvent(DeviceEvent.Type.PORT_ERROR, 1, 0);
      Await.until("the port event comes", () -> events.contains(down));
      Await.until("the call ends", call::isDone);
      RdmaException failure = assertInstanceOf(RdmaException.class, call.exceptionNow());
      // Both ends are on this port, so the server's fault may be heard first.
      assertTrue(
          failure.getMessage().matches("(?s).*(PORT_ERROR|was lost).*"), failure::getMessage);
      String printed = watcher.awaitExit(0);
      assertEquals(1, printed.lines().filter(l -> l.matches("\\{.*\"port\":1}")).count(), printed);
      AddressingTest.assertFails(
          RdmaException.Reason.UNREACHABLE,
          "Port 1 of " + Lab.device() + " is DOWN",
          () ->
              AddressingTest.resolve(
                  manager, Address.parse("rdma://" + Lab.silentNeighbour() + ":1")));
    }
  }
}
