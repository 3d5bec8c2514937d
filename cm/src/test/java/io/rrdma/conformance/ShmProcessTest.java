package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.DriverThread;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shm engine between processes, some of which die or freeze. */
@Tag("host")
class ShmProcessTest {
  private static final Address ADDRESS = Address.parse("shm://" + "n".repeat(64));

  @TempDir Path directory;
  private final BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
  private final DriverThread thread = new DriverThread("test");
  private ConnectionManager manager;
  private Side side;

  @BeforeEach
  void open() {
    manager = ChildRoles.manager(thread, directory);
  }

  @AfterEach
  void nothingIsLeft() {
    if (side != null) {
      side.close();
    }
    manager.close();
    thread.close();
    Await.until("the directory is empty", () -> files().isEmpty());
  }

  @Test
  void aKilledPeerIsNoticedAndSweptAway() throws Exception {
    try (Child server = Child.start("serve", directory, ADDRESS)) {
      connect(server);
      side.receive(1, 0, 8);
      server.kill();
    }
    assertEquals(
        Reason.CONNECTION_LOST, Rig.await(events, CmEvent.Disconnected.class).cause().reason());
    side.expect(1, Status.FLUSHED);
    Await.until("only this process's directory is left", () -> files().size() == 1);
  }

  @Test
  void aNameIsInUseWhileItsServerLivesAndFreeOnceItIsKilled() throws Exception {
    try (Child server = Child.start("serve", directory, ADDRESS)) {
      server.line();
      server.stop();
      Conformance.assertRefused(Reason.ADDRESS_IN_USE, () -> manager.listen(ADDRESS, events::add));
    }
    manager.listen(ADDRESS, events::add);
    try (ConnectionManager second = ChildRoles.manager(thread, directory)) {
      Conformance.assertRefused(Reason.ADDRESS_IN_USE, () -> second.listen(ADDRESS, events::add));
    }
    // The second manager has come and gone without dropping this process's lock.
    try (Child rival = Child.start("serve", directory, ADDRESS)) {
      assertTrue(rival.line().startsWith("ADDRESS_IN_USE"));
    }
  }

  @Test
  void aProcessThatExitsWithoutClosingLeavesNothing() throws Exception {
    try (Child server = Child.start("serve", directory, ADDRESS)) {
      connect(server);
      manager.close();
      side = null;
      server.exit();
      assertEquals(List.of(), files());
    }
  }

  @Test
  void allocatedMemoryIsReadWhileItsOwnerIsStopped() throws Exception {
    try (Child server = Child.start("serve", directory, ADDRESS)) {
      long[] grant = connect(server);
      server.stop();
      byte[] expected = side.fill(0, Side.BYTES, 1);
      side.memory.fill((byte) 0);
      side.queuePair.post(
          read(1, grant[0], grant[1], 0, 5)
              .next(read(2, grant[0] + 5, grant[1], 5, Side.BYTES - 5)));
      side.expect(1, Completion.Kind.READ);
      side.expect(2, Completion.Kind.READ);
      assertArrayEquals(expected, side.bytes(0, Side.BYTES));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"revoked", "before", "beyond"})
  void allocatedMemoryOutsideAGrantIsNotRead(String fault) throws Exception {
    try (Child server = Child.start("serve", directory, ADDRESS)) {
      long[] grant = connect(server);
      long address =
          grant[0] + Map.of("revoked", 0, "before", -1, "beyond", Side.BYTES - 7).get(fault);
      side.queuePair.post(read(1, address, grant[fault.equals("revoked") ? 2 : 1], 0, 8));
      side.expect(1, Status.REMOTE_ACCESS_ERROR);
      assertArrayEquals(new byte[8], side.bytes(0, 8));
    }
  }

  @Test
  void ringsThatCannotBeWrittenAreAClearError() throws Exception {
    manager.listen(ADDRESS, events::add);
    try (Child client = Child.limited("ulimit -f 64", "-Xmx64m", "dial", directory, ADDRESS)) {
      String error = client.line();
      assertTrue(
          error.startsWith("LIMIT_REACHED")
              && error.contains(directory + " ")
              && error.contains("free space"),
          error);
    }
  }

  /** Returns the address, the key and the revoked key of the server's grant. */
  private long[] connect(Child server) throws IOException {
    assertEquals("listening", server.line());
    CmId id = manager.resolve(ADDRESS, ConnectOptions.defaults(), events::add);
    Rig.await(events, CmEvent.Resolved.class);
    side = new Side(id.device());
    side.queuePair = side.own(id.createQueuePair(side.domain, side.config()));
    id.connect(Rig.STRICT);
    Rig.await(events, CmEvent.Established.class);
    return Stream.of(server.line().split(" ")).mapToLong(Long::parseLong).toArray();
  }

  private SendRequest read(long id, long address, long key, long offset, int length) {
    return new SendRequest().read(id, address, (int) key).segment(side.region, offset, length);
  }

  private List<String> files() {
    return List.of(directory.toFile().list());
  }
}
