package io.rrdma.conformance;

import static io.rrdma.verbs.Completion.Kind.READ;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.engine.Allocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reads that the initiator does through a mapping of the target's allocation. */
@Tag("host")
class ShmAllocationTest {
  private static final Set<MemoryAccess> ALL = EnumSet.allOf(MemoryAccess.class);

  @TempDir Path directory;
  private Rig rig;
  private Side client;
  private Allocation allocation;
  private MemoryRegion grant;

  @BeforeEach
  void connect() {
    rig = new Rig(TestEngine.parse("shm"), directory);
    rig.connect(Rig.STRICT, Side::config);
    client = rig.client;
    allocation = rig.server.own(ChildRoles.allocate(Side.BYTES, directory));
    grant = rig.server.own(rig.server.domain.register(allocation.memory(), ALL));
  }

  @AfterEach
  void nothingIsLeft() {
    rig.close();
    assertEquals(List.of(), List.of(directory.toFile().list()));
  }

  @Test
  void aReadSeesTheWritesAndAtomicsBeforeIt() {
    for (long i = 1; i <= 300; i++) {
      client.memory.set(JAVA_LONG, 0, 10 * i);
      SendRequest add =
          new SendRequest()
              .fetchAndAdd(0, grant.address(), grant.remoteKey(), 1)
              .segment(client.region, 16, 8);
      SendRequest read = read(i, grant.remoteKey());
      client.queuePair.post(
          new SendRequest()
              .write(0, grant.address(), grant.remoteKey())
              .segment(client.region, 0, 8)
              .unsignalled()
              .next(i % 2 == 0 ? read : add.unsignalled().next(read)));
      client.expect(i, READ);
      assertEquals(10 * i + i % 2, client.memory.get(JAVA_LONG, 8));
    }
  }

  @Test
  void aKeyThatWorkedFailsOnceItIsRevoked() {
    client.queuePair.post(read(1, grant.remoteKey()));
    client.expect(1, READ);
    grant.close();
    client.queuePair.post(read(2, grant.remoteKey()));
    client.expect(2, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void memoryWhoseFilesWereDeletedIsStillRead() throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(f -> f.toString().matches(".*/(memory|keys)-.*")).toList()) {
        Files.delete(file);
      }
    }
    allocation.memory().set(JAVA_LONG, 0, 42);
    client.queuePair.post(read(1, grant.remoteKey()));
    client.expect(1, READ);
    assertEquals(42, client.memory.get(JAVA_LONG, 8));
  }

  @Test
  void aKeyOfAnotherDomainFails() {
    ProtectionDomain other = rig.server.own(rig.server.device.allocateProtectionDomain());
    client.queuePair.post(
        read(1, rig.server.own(other.register(allocation.memory(), ALL)).remoteKey()));
    client.expect(1, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void aReaderLetsGoOfMemoryThatItsOwnerHasFreed() {
    client.queuePair.post(read(1, grant.remoteKey()));
    client.expect(1, READ);
    assertEquals(2, mappings());
    grant.close();
    allocation.close();
    Await.until("no mapping is left", () -> mappings() == 0);
  }

  @Test
  void twoDevicesAddToOneWordExactly() {
    MemoryRegion mirror = client.own(client.domain.register(allocation.memory(), ALL));
    List<Side> sides = List.of(client, rig.server);
    for (int round = 0; round < 200; round++) {
      for (Side side : sides) {
        int key = side.equals(client) ? grant.remoteKey() : mirror.remoteKey();
        for (int i = 0; i < Side.DEPTH; i++) {
          side.queuePair.post(
              new SendRequest().fetchAndAdd(i, grant.address(), key, 1).segment(side.region, 0, 8));
        }
      }
      for (int i = 0; i < Side.DEPTH; i++) {
        for (Side side : sides) {
          side.expect(i, Status.SUCCESS);
        }
      }
    }
    assertEquals(2L * 200 * Side.DEPTH, allocation.memory().get(JAVA_LONG, 0));
    mirror.close();
  }

  @Test
  void anAllocationThatDoesNotFitIsDeclined() {
    assertNull(ChildRoles.allocate(1L << 60, directory));
  }

  private SendRequest read(long id, int key) {
    return new SendRequest().read(id, grant.address(), key).segment(client.region, 8, 8);
  }

  private long mappings() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines
          .filter(line -> line.contains(directory.toString()) && line.contains("/memory-"))
          .count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
