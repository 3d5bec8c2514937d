package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A grant's key ends any other connection that uses it, even one between the same two loops. */
@ParameterizedClass(name = "{0}, {1} connections")
@MethodSource("io.rrdma.transport.Setup#sharedWithFewAndMany")
class OthersGrantTest extends RigTest {
  private static final int BYTES = 64;

  private final int maxConnections;
  private Rig.Pair rightful;
  private Rig.Pair other;
  private Region granted;
  private Region local;

  OthersGrantTest(Setup setup, int maxConnections) {
    super(setup);
    this.maxConnections = maxConnections;
  }

  @BeforeEach
  void connect() {
    rightful = rig.pair(b -> b.maxConnections(maxConnections));
    other = rig.connect(rightful.clientSide(), new Probe(), rightful.serverSide(), new Probe());
    granted = rightful.serverSide().allocate(BYTES);
    granted.memory().copyFrom(MemorySegment.ofArray(bytes(BYTES)));
    local = rightful.clientSide().allocate(BYTES);
  }

  @Test
  void aRead() {
    RemoteRegion remote = grant(Access.READ);
    assertRefused(remote, c -> c.read(remote, 0, local, 0, BYTES, 1));
  }

  @Test
  void aWrite() {
    RemoteRegion remote = grant(Access.READ_WRITE);
    assertRefused(remote, c -> c.write(remote, 0, local, 0, BYTES, 1));
  }

  @Test
  void anAtomic() {
    assumeTrue(other.client().connection().supportsAtomics(), "ATOMICS");
    RemoteRegion remote = grant(Access.ALL);
    assertRefused(remote, c -> c.fetchAndAdd(remote, 0, 1, 1));
  }

  private RemoteRegion grant(Access access) {
    return rightful.server().grant(granted, 0, BYTES, access, 1).remote();
  }

  private void assertRefused(RemoteRegion remote, Function<Connection, OfferResult> use) {
    other.client().submit(use);
    other.client().connection().close();
    assertFalse(other.client().failure().getMessage().isEmpty());
    assertFalse(other.server().failure().getMessage().isEmpty());
    assertArrayEquals(new byte[BYTES], local.memory().toArray(JAVA_BYTE));

    rightful.client().submit(c -> c.read(remote, 0, local, 0, BYTES, 2));
    assertEquals(BYTES, rightful.client().result(2));
    assertArrayEquals(bytes(BYTES), local.memory().toArray(JAVA_BYTE));
  }
}
