package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps true what docs/rdma.md says of the guest's devices alone. */
@Tag("guest")
class ManualTest {
  @AutoClose private final Pair pair = new Pair();
  private final Pair.End client = pair.client;
  private final Pair.End server = pair.server;

  @Test
  void theManualListsWhatTheDeviceHas() throws IOException {
    Map<String, String> listed = new TreeMap<>();
    for (String line : Files.readAllLines(Lab.ROOT.resolve("docs/rdma.md"))) {
      if (line.matches("\\| `[A-Z_]+` \\| (yes|no) .*")) {
        String[] cells = line.split("\\|", -1);
        listed.put(cells[1].strip().replace("`", ""), cells[Lab.isIwarp() ? 3 : 2].strip());
      }
    }
    Map<String, String> actual = new TreeMap<>();
    for (Capability capability : Capability.values()) {
      actual.put(capability.name(), client.id.device().supports(capability) ? "yes" : "no");
    }
    assertEquals(actual, listed);
  }

  @Test
  void completionsOutliveTheirQueuePair() {
    for (int i = 0; i < 2; i++) {
      server.queuePair.post(new ReceiveRequest().receive(i).segment(server.region, 0, 8));
    }
    client.queuePair.post(new SendRequest().send(1).segment(client.region, 0, 8));
    client.queuePair.post(new SendRequest().send(2).segment(client.region, 0, 8));
    // The answer to a read comes after both sends were received.
    MemoryRegion source =
        server.domain.register(server.region.memory(), Set.of(MemoryAccess.REMOTE_READ));
    client.queuePair.post(
        new SendRequest()
            .read(3, source.address(), source.remoteKey())
            .segment(client.region, 8, 8));
    for (int i = 0; i < 3; i++) {
      assertEquals(Status.SUCCESS, next(client));
    }
    server.queuePair.close();
    assertEquals(2, server.completions.poll(_ -> {}, 8));
  }

  private static Status next(Pair.End end) {
    List<Status> status = new ArrayList<>();
    Await.until("a request ends", () -> end.completions.poll(c -> status.add(c.status()), 1) > 0);
    return status.getFirst();
  }
}
