package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Function;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#all")
class OneSidedTest extends RigTest {
  private Rig.Pair pair;
  private Probe user;
  private Probe owner;

  OneSidedTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void connect() {
    pair = rig.pair(b -> b.maxOperations(24));
    user = pair.client();
    owner = pair.server();
  }

  @Test
  void aTransferOfSeveralPartsMovesItsRangeAndNoMore() {
    int length = (2 << 20) + 12_345;
    Region source = filled(pair.serverSide(), length + 10);
    Region local = pair.clientSide().allocate(length + 2);
    Region sink = pair.serverSide().allocate(length + 6);
    RemoteRegion from = carried(owner.grant(source, 3, length + 5, Access.READ, 1));
    RemoteRegion to = carried(owner.grant(sink, 0, length + 6, Access.WRITE, 2));
    user.submit(c -> c.read(from, 4, local, 1, length, 10));
    assertEquals(length, user.result(10));
    user.submit(c -> c.write(to, 5, local, 1, length, 11));
    user.send(1, bytes(0));
    owner.receive();
    byte[] expected = new byte[length + 6];
    System.arraycopy(bytes(length + 10), 7, expected, 5, length);
    assertArrayEquals(expected, sink.memory().toArray(JAVA_BYTE));
    assertEquals(length, user.result(11));
    assertEquals(0, local.memory().get(JAVA_BYTE, 0) | local.memory().get(JAVA_BYTE, length + 1));
  }

  @Test
  void moreReadsThanTheDeviceTakesAreQueuedAndAllEndBeforeAClose() {
    Region source = filled(pair.serverSide(), 100 * 100);
    Region local = pair.clientSide().allocate(100 * 100);
    RemoteRegion from = owner.grant(source, 0, 100 * 100, Access.READ, 1).remote();
    for (long i = 0; i <= 100; i++) {
      long at = i * 100;
      long length = i < 100 ? 100 : 0;
      user.submit(c -> c.read(from, at, local, at, length, at));
    }
    user.submit(
        c -> {
          c.close();
          return OfferResult.CLOSED;
        });
    user.assertClosedCleanly();
    for (long i = 0; i <= 100; i++) {
      assertEquals(i < 100 ? 100 : 0, user.result(i * 100));
    }
    assertArrayEquals(bytes(100 * 100), local.memory().toArray(JAVA_BYTE));
    assertEquals(0, user.strays.get());
  }

  @Test
  void aMessageAfterAWriteFindsItsDataInPlace() {
    int blocks = 60;
    Region sink = pair.serverSide().allocate(blocks * 4096L);
    Region source = filled(pair.clientSide(), blocks * 4096);
    Probe checker =
        new Probe() {
          @Override
          public void onMessage(Connection c, int block, DirectBuffer buffer, int at, int length) {
            byte[] placed = sink.memory().asSlice(block * 4096L, 4096).toArray(JAVA_BYTE);
            messages.add(new Message(block, placed));
          }
        };
    Probe writer = rig.connect(pair.clientSide(), new Probe(), pair.serverSide(), checker).client();
    RemoteRegion to = checker.grant(sink, 0, blocks * 4096L, Access.WRITE, 1).remote();
    for (int i = 0; i < blocks; i++) {
      long at = i * 4096L;
      writer.submit(c -> c.write(to, at, source, at, 4096, at));
      writer.send(i, bytes(0));
    }
    byte[] all = bytes(blocks * 4096);
    for (int i = 0; i < blocks; i++) {
      assertArrayEquals(
          Arrays.copyOfRange(all, i * 4096, (i + 1) * 4096), checker.receive().bytes());
    }
  }

  @Test
  void atomicsReturnTheOldValue() {
    assumeTrue(user.connection().supportsAtomics(), "ATOMICS");
    Region words = pair.serverSide().allocate(16);
    RemoteRegion remote = owner.grant(words, 0, 16, Access.ATOMIC, 1).remote();
    for (long i = 0; i < 40; i++) {
      long token = i;
      user.submit(c -> c.fetchAndAdd(remote, 8, 3, token));
    }
    user.submit(c -> c.compareAndSwap(remote, 8, 7, -1, 40));
    user.submit(c -> c.compareAndSwap(remote, 8, 120, -2, 41));
    for (long i = 0; i < 40; i++) {
      assertEquals(3 * i, user.result(i));
    }
    assertEquals(120, user.result(40));
    assertEquals(120, user.result(41));
    assertArrayEquals(new long[] {0, -2}, words.memory().toArray(JAVA_LONG));
  }

  @Test
  void aMappedFileAndTheApplicationsMemoryAreRegionsToo(@TempDir Path directory)
      throws IOException {
    Path file = Files.write(directory.resolve("blocks"), new byte[8192]);
    Region mapped = pair.serverSide().map(file);
    MemorySegment own = Arena.ofAuto().allocate(8192).copyFrom(MemorySegment.ofArray(bytes(8192)));
    Region local = pair.clientSide().registerUnsafe(own.asReadOnly());
    RemoteRegion remote = owner.grant(mapped, 0, 8192, Access.READ_WRITE, 1).remote();
    refused(RdmaException.class, c -> c.read(remote, 0, local, 0, 1, 2));
    user.submit(c -> c.write(remote, 0, local, 0, 8192, 3));
    user.send(1, bytes(0));
    owner.receive();
    assertArrayEquals(bytes(8192), Files.readAllBytes(file));
    assertThrows(RdmaException.class, () -> pair.serverSide().map(directory.resolve("none")));
    try (Arena confined = Arena.ofConfined()) {
      MemorySegment memory = confined.allocate(8);
      assertThrows(IllegalArgumentException.class, () -> pair.clientSide().registerUnsafe(memory));
    }
  }

  @Test
  void whatCanBeKnownAtTheCallIsRefusedThere() {
    Region source = filled(pair.serverSide(), 64);
    Region local = pair.clientSide().allocate(32);
    Region closed = pair.clientSide().allocate(32);
    closed.close();
    RemoteRegion readable = owner.grant(source, 0, 48, Access.READ, 1).remote();
    RemoteRegion atomic = new RemoteRegion(readable.address(), 48, 1, Access.ATOMIC);
    refused(IndexOutOfBoundsException.class, c -> c.read(readable, 17, local, 0, 32, 2));
    refused(IndexOutOfBoundsException.class, c -> c.read(readable, 0, local, 1, 32, 2));
    refused(IndexOutOfBoundsException.class, c -> c.read(readable, Long.MAX_VALUE, local, 0, 2, 2));
    refused(IndexOutOfBoundsException.class, c -> local.grant(c, 30, 3, Access.READ, 2));
    refused(IllegalArgumentException.class, c -> c.fetchAndAdd(atomic, 4, 1, 2));
    refused(IllegalArgumentException.class, c -> c.read(readable, 0, source, 0, 1, 2));
    refused(RdmaException.class, c -> c.write(readable, 0, local, 0, 1, 2));
    refused(RdmaException.class, c -> c.fetchAndAdd(readable, 0, 1, 2));
    refused(RdmaException.class, c -> c.read(readable, 0, closed, 0, 1, 2));
    Connection connection = user.connection();
    assertThrows(IllegalStateException.class, () -> connection.read(readable, 0, local, 0, 1, 2));
    assertThrows(IllegalStateException.class, () -> closed.memory().get(JAVA_BYTE, 0));
    user.submit(c -> c.read(readable, 16, local, 0, 32, 2));
    assertEquals(32, user.result(2));
  }

  @Test
  void aRegionInUseCannotBeClosed() {
    Region region = pair.serverSide().allocate(64);
    Grant grant = owner.grant(region, 0, 64, Access.READ, 1);
    owner.grant(region, 0, 8, Access.WRITE, 2);
    assertTrue(owner.<Boolean>call(_ -> grant.revoke(3)));
    assertFalse(owner.<Boolean>call(_ -> grant.revoke(4)));
    owner.result(3);
    assertEquals(Reason.IN_USE, assertThrows(RdmaException.class, region::close).reason());
    user.connection().close();
    owner.assertClosedCleanly();
    region.close();
    Await.until("it is freed", () -> !region.memory().scope().isAlive());
  }

  @Test
  void aRevokedGrantCannotBeRead() {
    Region source = filled(pair.serverSide(), 64);
    Region local = pair.clientSide().allocate(64);
    Grant grant = owner.grant(source, 0, 64, Access.READ, 1);
    owner.call(_ -> grant.revoke(2));
    owner.result(2);
    user.submit(c -> c.read(grant.remote(), 0, local, 0, 64, 3));
    assertThrows(RdmaException.class, () -> user.result(3));
    assertBothEndsFailAndSayWhy();
    assertArrayEquals(new byte[64], local.memory().toArray(JAVA_BYTE));
    local.close();
  }

  @Test
  void aForgedLengthTouchesNothingBeyondTheGrant() {
    Region sink = pair.serverSide().allocate(64);
    Region local = filled(pair.clientSide(), 64);
    RemoteRegion real = owner.grant(sink, 0, 16, Access.WRITE, 1).remote();
    RemoteRegion forged = new RemoteRegion(real.address(), 64, real.key(), Access.WRITE);
    user.submit(c -> c.write(forged, 8, local, 0, 56, 2));
    assertBothEndsFailAndSayWhy();
    assertArrayEquals(new byte[64], sink.memory().toArray(JAVA_BYTE));
    assertTrue(user.token(2).isDone());
  }

  private void assertBothEndsFailAndSayWhy() {
    String message = user.failure().getMessage();
    assertTrue(
        user.failure().reason() == Reason.ACCESS_DENIED || message.contains("revoked"), message);
    assertFalse(owner.failure().getMessage().isEmpty());
    assertEquals(0, user.strays.get());
  }

  private void refused(Class<? extends Throwable> type, Function<Connection, OfferResult> call) {
    assertThrows(type, () -> user.call(call));
  }

  private static Region filled(Transport transport, int length) {
    Region region = transport.allocate(length);
    region.memory().copyFrom(MemorySegment.ofArray(bytes(length)));
    return region;
  }

  /** Sends a grant to the user, as an application would. */
  private RemoteRegion carried(Grant grant) {
    byte[] encoded = new byte[RemoteRegion.BYTES];
    grant.remote().encode(new UnsafeBuffer(encoded), 0);
    owner.send(1, encoded);
    return RemoteRegion.decode(new UnsafeBuffer(user.receive().bytes()), 0);
  }
}
