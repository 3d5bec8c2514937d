package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rrdma.reactor.RdmaFlux;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.GidChoice;
import io.rrdma.verbs.GidEntry;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("guest")
class EventsTest {
  @Test
  void anAddedAddressIsAGidChangeAndIsChosen() {
    assumeFalse(Lab.isIwarp(), "iWARP's GID does not follow IP addresses");
    List<Optional<GidEntry>> choices = new CopyOnWriteArrayList<>();
    GidChoice choice = new GidChoice(InetAddress.ofLiteral("198.51.100.3"), null, null);
    try (Device device = Devices.open(Lab.device());
        var _ = choice.follow(device, 1, choices::add)) {
      CompletableFuture<DeviceEvent> first = RdmaFlux.events(device).next().toFuture();
      Lab.shell("ip addr add 198.51.100.3/32 dev " + Lab.link());
      Await.until("the change is seen", () -> first.isDone() && choices.size() == 2);
      Lab.shell("ip addr del 198.51.100.3/32 dev " + Lab.link());
      Await.until("the removal is seen", () -> choices.size() == 3);

      assertEquals(new DeviceEvent(DeviceEvent.Type.GID_CHANGE, 1, 0), first.join());
      assertEquals(List.of(false, true, false), choices.stream().map(Optional::isPresent).toList());
      assertEquals(GidEntry.Type.ROCE_V2, choices.get(1).orElseThrow().type());
      assertEquals(Lab.link(), choices.get(1).orElseThrow().networkInterface());
    }
  }
}
