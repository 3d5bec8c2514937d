package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class MappedPartTest extends RigTest {
  private static final int OFFSET = 70_001;
  private static final int LENGTH = 200_000;
  private static final byte[] CONTENT = bytes(OFFSET + LENGTH + 5);

  private Path file;
  private Rig.Pair pair;
  private Region sink;
  private long token = 100;

  MappedPartTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void connect(@TempDir Path directory) throws IOException {
    file = Files.write(directory.resolve("a block\nof 100%"), CONTENT).toRealPath();
    pair = rig.pair();
    sink = pair.clientSide().allocate(LENGTH);
  }

  @Test
  void aReadOnlyPartIsReadAndIsTheSourceOfAWriteButNeverATarget() {
    Region part = pair.serverSide().mapReadOnly(file, OFFSET, LENGTH);
    assertArrayEquals(content(0, LENGTH), part.memory().toArray(JAVA_BYTE));
    RemoteRegion remote = pair.server().grant(part, 3, LENGTH - 3, Access.READ, 1).remote();
    assertArrayEquals(content(3 + 4, 100_000), read(remote, 4, 100_000));
    assertArrayEquals(content(3 + 9, 100), read(remote, 9, 100));

    RemoteRegion target = pair.client().grant(sink, 0, LENGTH, Access.READ_WRITE, 2).remote();
    for (Access access : List.of(Access.WRITE, Access.READ_WRITE, Access.ATOMIC, Access.ALL)) {
      assertReadOnly(c -> part.grant(c, 0, 8, access, 3));
    }
    assertReadOnly(c -> c.read(target, 0, part, 0, 8, 3));
    assertThrows(IllegalArgumentException.class, () -> part.memory().fill((byte) 1));
    pair.server().submit(c -> c.write(target, 0, part, 0, LENGTH, 3));
    pair.server().send(1, bytes(0));
    pair.client().receive();
    assertArrayEquals(content(0, LENGTH), sink.memory().toArray(JAVA_BYTE));
  }

  @Test
  void aWritablePartChangesItsBytesOfTheFileAndNoOthers() throws IOException {
    Region part = pair.serverSide().map(file, OFFSET, LENGTH);
    RemoteRegion remote = pair.server().grant(part, 0, LENGTH, Access.WRITE, 1).remote();
    sink.memory().copyFrom(MemorySegment.ofArray(bytes(LENGTH)));
    pair.client().submit(c -> c.write(remote, 0, sink, 0, LENGTH, 2));
    pair.client().send(1, bytes(0));
    pair.server().receive();
    part.memory().force();
    byte[] expected = CONTENT.clone();
    System.arraycopy(bytes(LENGTH), 0, expected, OFFSET, LENGTH);
    assertArrayEquals(expected, Files.readAllBytes(file));
  }

  @Test
  void aPartKeepsItsBytesWhenTheFileIsReplacedOrDeleted() throws IOException {
    Region part = pair.serverSide().mapReadOnly(file, OFFSET, LENGTH);
    RemoteRegion before = pair.server().grant(part, 0, LENGTH, Access.READ, 1).remote();
    Path other = Files.write(file.resolveSibling("other"), new byte[CONTENT.length]);
    Files.move(other, file, REPLACE_EXISTING);
    assertArrayEquals(content(0, LENGTH), read(before, 0, LENGTH));
    Files.delete(file);
    RemoteRegion after = pair.server().grant(part, 0, LENGTH, Access.READ, 2).remote();
    assertArrayEquals(content(0, LENGTH), read(after, 0, LENGTH));
  }

  @Test
  void closingLetsGoOfTheFileAtBothEnds() {
    Region part = pair.serverSide().mapReadOnly(file, OFFSET, LENGTH);
    assertTrue(isMapped());
    assertFalse(isOpen());
    Grant grant = pair.server().grant(part, 0, LENGTH, Access.READ, 1);
    assertArrayEquals(content(0, LENGTH), read(grant.remote(), 0, LENGTH));
    pair.server().call(_ -> grant.revoke(2));
    pair.server().result(2);
    part.close();
    Await.until("the file is neither mapped nor open", () -> !isMapped() && !isOpen());
    assertThrows(IllegalStateException.class, () -> part.memory().get(JAVA_BYTE, 0));
  }

  @Test
  void aReadBeyondTheGrantEndsTheConnectionThoughTheFileHasTheBytes() {
    Region part = pair.serverSide().mapReadOnly(file, OFFSET, LENGTH);
    RemoteRegion real = pair.server().grant(part, 0, LENGTH - 1, Access.READ, 1).remote();
    RemoteRegion wider = new RemoteRegion(real.address(), LENGTH, real.key(), Access.READ);
    assertThrows(RdmaException.class, () -> read(wider, 0, LENGTH));
    assertEquals(0, sink.memory().get(JAVA_BYTE, LENGTH - 1));
  }

  @Test
  void aRevokedPartCannotBeReadThoughItsFileIsStillOpen() {
    Region part = pair.serverSide().mapReadOnly(file, OFFSET, LENGTH);
    Grant grant = pair.server().grant(part, 0, LENGTH, Access.READ, 1);
    RemoteRegion remote = grant.remote();
    assertArrayEquals(content(0, LENGTH), read(remote, 0, LENGTH));
    pair.server().call(_ -> grant.revoke(2));
    pair.server().result(2);
    assertThrows(RdmaException.class, () -> read(remote, 0, LENGTH));
    assertArrayEquals(new byte[LENGTH], sink.memory().toArray(JAVA_BYTE));
  }

  private byte[] read(RemoteRegion remote, long offset, int length) {
    long mine = token++;
    sink.memory().fill((byte) 0);
    pair.client().submit(c -> c.read(remote, offset, sink, 0, length, mine));
    assertEquals(length, pair.client().result(mine));
    return sink.memory().asSlice(0, length).toArray(JAVA_BYTE);
  }

  private void assertReadOnly(Function<Connection, OfferResult> call) {
    RdmaException refusal = assertThrows(RdmaException.class, () -> pair.server().call(call));
    assertEquals(Reason.ACCESS_DENIED, refusal.reason());
    assertTrue(refusal.getMessage().contains("read-only"), refusal.getMessage());
  }

  private static byte[] content(int offsetInPart, int length) {
    return Arrays.copyOfRange(CONTENT, OFFSET + offsetInPart, OFFSET + offsetInPart + length);
  }

  private boolean isMapped() {
    return OwnFiles.mapped().contains(file.getParent() + "/");
  }

  private boolean isOpen() {
    return OwnFiles.open().contains(file);
  }
}
