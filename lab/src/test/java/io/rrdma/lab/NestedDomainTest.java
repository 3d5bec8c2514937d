package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A nested domain on a kernel's device, whose remote keys are memory windows. */
class NestedDomainTest {
  private static final Set<MemoryAccess> READABLE = Set.of(MemoryAccess.REMOTE_READ);

  private ProtectionDomain outer;

  @AutoClose private final Pair pair = new Pair(this::nestIfPossible);
  private final Pair.End server = pair.server;

  @BeforeEach
  void assumeNesting() {
    assumeTrue(outer != null, "lacks NESTED_DOMAINS");
  }

  @Test
  void aKeyWorksFromItsBindToItsClose() {
    MemoryRegion window = bound();
    assertEquals(Completion.Status.SUCCESS, read(window, window.remoteKey()));
    assertEquals("behind the window", pair.client.region.memory().getString(0));
    window.close();
    assertEquals(Completion.Status.REMOTE_ACCESS_ERROR, read(window, window.remoteKey()));
  }

  @Test
  void theKeyOfTheRegionUnderAWindowGivesThePeerNothing() {
    MemoryRegion window = bound();
    assertEquals(Completion.Status.REMOTE_ACCESS_ERROR, read(window, window.localKey()));
  }

  @Test
  void aQueuePairIsClosedWithItsWindows() {
    MemoryRegion window = bound();
    server.queuePair.close();
    assertThrows(RdmaException.class, server.domain::close);
    window.close();
    server.region.close();
    assertThrows(RdmaException.class, outer::close);
    server.domain.close();
    outer.close();
  }

  @Test
  void onlyAnUnboundRegionOfTheSameDomainIsBound() {
    MemoryRegion siblings = outer.nest().register(server.region.memory(), READABLE);
    for (MemoryRegion wrong : List.of(bound(), siblings, server.region)) {
      var refusal = assertThrows(RdmaException.class, () -> server.queuePair.bind(1, wrong));
      assertEquals(RdmaException.Reason.INVALID_ARGUMENT, refusal.reason());
    }
  }

  @Test
  void aReadOnlyMappingIsRefusedWithTheRemedy() throws IOException {
    MemorySegment file = MemoryTest.map(Path.of("."), FileChannel.MapMode.READ_ONLY);
    var refusal = assertThrows(RdmaException.class, () -> server.domain.expose(file, READABLE));
    assertTrue(refusal.getMessage().contains("tmpfs"), refusal::getMessage);
  }

  private ProtectionDomain nestIfPossible(ProtectionDomain domain) {
    if (!domain.device().supports(Capability.NESTED_DOMAINS)) {
      return domain;
    }
    outer = domain;
    return domain.nest();
  }

  private MemoryRegion bound() {
    server.region.memory().setString(0, "behind the window");
    MemoryRegion window = server.domain.register(server.region.memory(), READABLE);
    assertTrue(window.needsBinding());
    server.queuePair.bind(7, window);
    Completion done = next(server);
    assertEquals(
        List.of(7L, Completion.Status.SUCCESS, Completion.Kind.BIND),
        List.of(done.id(), done.status(), done.kind()));
    assertFalse(window.needsBinding());
    return window;
  }

  private Completion.Status read(MemoryRegion from, int key) {
    pair.client.queuePair.post(
        new SendRequest().read(1, from.address(), key).segment(pair.client.region, 0, 64));
    return next(pair.client).status();
  }

  private static Completion next(Pair.End end) {
    List<Completion> got = new ArrayList<>();
    Await.until("a request ends", () -> end.completions.poll(c -> got.add(c.copy()), 1) > 0);
    return got.getFirst();
  }
}
