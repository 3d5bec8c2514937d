package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.SharedRing;
import io.rrdma.verbs.engine.Traffic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.Queue;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Writes that the target copies from the writer's allocation. Both ports run on the test's thread,
 * so one that is not polled is as good as frozen.
 */
class NamedWriteTest {
  private static final int BYTES = 6 << 20;
  private static final int SHORT = 100_001;
  private static final Location NAME = new Location.Named("writes");
  private static final Handshake HANDSHAKE = new Handshake(new byte[0], 1, 1, 7, 7);
  private static final SharedRing.Terms TERMS = new SharedRing.Terms(RingEnd.ID, 16, 1000);

  private final Driver driver = new Driver();
  private final Queue<Connector.Request> requests = new ArrayDeque<>();
  private final MemorySegment landed = Arena.ofAuto().allocate(BYTES);
  private final byte[] bytes = RingEnd.bytesOf(1, BYTES);
  private Path root;
  private Connector writers;
  private Connector targets;
  private Allocation allocation;
  private RingEnd writer;
  private RingEnd target;
  private MemoryRegion source;
  private MemoryRegion grant;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
    root = directory.toRealPath();
    driver.lendTo(Thread.currentThread());
    EngineOptions options = new EngineOptions(true, false, root);
    writers = new ShmEngine().open(driver, options);
    targets = new ShmEngine().open(driver, options);
    targets.listen(NAME, Traffic.DEFAULTS, requests::add);
    allocation = new ShmEngine().allocate(BYTES, options);
    allocation.memory().copyFrom(MemorySegment.ofArray(bytes));
    connect(TERMS);
  }

  @AfterEach
  void close() {
    writers.close();
    targets.close();
    allocation.close();
    driver.close();
    assertEquals(0, driver.errors().total());
    assertEquals(0, mappings());
  }

  @Test
  void aWriteCompletesOnceTheTargetHasCopiedItAndBeforeWhatFollows() {
    haveSourceMapped();
    writer.queuePair.post(write(1, 3, SHORT));
    writer.send(5, 10);
    writer.queuePair.post(
        new SendRequest()
            .read(2, grant.address() + 3, grant.remoteKey())
            .segment(writer.region, 0, 8));
    assertNull(writer.poll());
    target.assertHolds(next(target), 5, 10);
    assertLanded(3, SHORT);
    expect(1, Status.SUCCESS);
    expect(2, Status.SUCCESS);
    assertEquals(-1, writer.region.memory().asSlice(0, 8).mismatch(landed.asSlice(3, 8)));
  }

  @Test
  void aWriteMayBeginInTheRingAndGoOnByNameForSeveralLaps() {
    for (int i = 0; i < 3; i++) {
      landed.fill((byte) 0);
      writer.queuePair.post(write(i, 1, BYTES - 2));
      expect(i, Status.SUCCESS);
      assertLanded(1, BYTES - 2);
    }
    assertEquals(2, mappings());
  }

  @Test
  void aRevokeInMidWriteWaitsForNobodyAndNothingLandsAfterIt() {
    haveSourceMapped();
    writer.queuePair.post(write(1, 0, BYTES));
    await("the write has begun", () -> landed.mismatch(allocation.memory()) > 0);
    grant.close();
    int placed = (int) landed.mismatch(allocation.memory());
    assertTrue(placed > 0);
    expect(1, Status.REMOTE_ACCESS_ERROR);
    assertLanded(0, placed);
  }

  @Test
  void aWriteThatPassesTheEndOfItsGrantPlacesNothing() {
    haveSourceMapped();
    grant = target.domain.register(landed.asSlice(0, BYTES - 1), EnumSet.allOf(MemoryAccess.class));
    writer.queuePair.post(write(1, 0, BYTES));
    expect(1, Status.REMOTE_ACCESS_ERROR);
    assertLanded(0, 0);
  }

  @Test
  void aWriterThatGaveUpMayChangeItsSourceAndItsNextMessageIsNotDelivered() {
    haveSourceMapped();
    writer.queuePair.post(write(1, 0, SHORT));
    writer.send(5, 10);
    writer.queuePair.modify(new Transition.ToError());
    assertEquals(Status.FLUSHED, writer.poll().status());
    allocation.memory().fill((byte) 9);
    assertEquals(Status.FLUSHED, next(target).status());
    assertLanded(0, 0);
  }

  @Test
  void aWriteWaitsBehindASendThatFoundNoReceive() {
    ByteBuffer lanes = lanes();
    connect(null);
    haveSourceMapped();
    writer.queuePair.post(writer.requestOf(1, 8).next(write(2, 0, SHORT).immediate(42)));
    await(
        "both are set aside",
        () ->
            (lanes.getInt(Layout.HOLDING) | lanes.getInt(Layout.LANE_BYTES + Layout.HOLDING)) != 0);
    assertLanded(0, 0);
    target.queuePair.post(new ReceiveRequest().receive(1).segment(target.region, 0, 8));
    target.queuePair.post(new ReceiveRequest().receive(2));
    expect(2, Status.SUCCESS);
    assertLanded(0, SHORT);
    assertEquals(8, next(target).length());
    Completion announced = next(target);
    assertEquals(SHORT + " 42", announced.length() + " " + announced.immediate());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSourceWhoseFileIsDeletedLosesNothing(boolean mapped) throws IOException {
    if (mapped) {
      haveSourceMapped();
    }
    try (Stream<Path> files = Files.walk(root)) {
      Files.delete(
          files.filter(file -> file.toString().contains("/memory-")).findAny().orElseThrow());
    }
    writeAllAndExpectIt();
    assertEquals(mapped ? 2 : 1, mappings());
  }

  @Test
  void aPeerThatLeavesTheFlagZeroGetsEveryByteThroughTheRing() {
    lanes()
        .putInt(Layout.WRITER_MAPS_SOURCES, 0)
        .putInt(Layout.LANE_BYTES + Layout.WRITER_MAPS_SOURCES, 0);
    writeAllAndExpectIt();
    assertEquals(1, mappings());
  }

  @Test
  void theTargetLetsGoOfASourceThatIsFreed() {
    haveSourceMapped();
    source.close();
    allocation.close();
    await("no mapping is left", () -> mappings() == 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {NamedWrites.PART_BYTES, NamedWrites.FILE_OFFSET, NamedWrites.FILE})
  void aDamagedRecordEndsItsConnectionAndPlacesNothing(int field) {
    haveSourceMapped();
    long before =
        writer.ring().claim(0) - Layout.HEADER - MemorySegment.ofBuffer(lanes()).address();
    writer.ring().post();
    writer.queuePair.post(write(1, 0, SHORT));
    lanes().putInt((int) before + Layout.PAIR + field, BYTES - SHORT + 1);
    expect(1, Status.REMOTE_INVALID_REQUEST);
    assertLanded(0, 0);
  }

  private void connect(SharedRing.Terms terms) {
    writer = new RingEnd(writers.resolve(NAME, null, Traffic.DEFAULTS, null), terms);
    writer.endpoint.connect(HANDSHAKE);
    await("the request comes", () -> !requests.isEmpty());
    target = new RingEnd(requests.remove().endpoint(), terms);
    target.endpoint.accept(HANDSHAKE);
    await("it is established", () -> target.events.contains("established"));
    source = writer.domain.register(allocation.memory(), Set.of());
    grant = target.domain.register(landed, EnumSet.allOf(MemoryAccess.class));
  }

  /** The first write goes through the ring, and so completes at once. A read brings the answer. */
  private void haveSourceMapped() {
    writer.queuePair.post(write(0, 0, NamedWrites.LEAST_BYTES));
    assertEquals(Status.SUCCESS, writer.poll().status());
    writer.queuePair.post(
        new SendRequest().read(0, grant.address(), grant.remoteKey()).segment(writer.region, 0, 8));
    expect(0, Status.SUCCESS);
    assertEquals(2, mappings());
    landed.fill((byte) 0);
  }

  private void writeAllAndExpectIt() {
    writer.queuePair.post(write(1, 0, BYTES));
    expect(1, Status.SUCCESS);
    await("it has landed", () -> landed.mismatch(allocation.memory()) < 0);
  }

  private SendRequest write(long id, int offset, int length) {
    return new SendRequest()
        .write(id, grant.address() + offset, grant.remoteKey())
        .segment(source, offset, length);
  }

  private ByteBuffer lanes() {
    return writer.ring().memory().duplicate().order(ByteOrder.nativeOrder());
  }

  /** These bytes of the source are in place, and no others. */
  private void assertLanded(int offset, int length) {
    byte[] expected = new byte[BYTES];
    System.arraycopy(bytes, offset, expected, offset, length);
    assertArrayEquals(expected, landed.toArray(JAVA_BYTE));
  }

  private void expect(long id, Status status) {
    Completion completion = next(writer);
    assertEquals(id + " " + status, completion.id() + " " + completion.status());
  }

  private Completion next(RingEnd end) {
    Completion[] found = {null};
    await("a completion comes", () -> (found[0] = end.poll()) != null);
    return found[0];
  }

  private void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          driver.sleep(0, () -> false);
          return condition.getAsBoolean();
        });
  }

  /** Counts the owner's mapping of the allocation, and the target's. */
  private long mappings() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines.filter(line -> line.contains(root + "/") && line.contains("/memory-")).count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
