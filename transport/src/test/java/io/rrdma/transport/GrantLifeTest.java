package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A grant works from its token to its end, whatever else goes on, and never again. */
@ParameterizedClass(name = "{0}, {1} connections")
@MethodSource("io.rrdma.transport.Setup#sharedWithFewAndMany")
class GrantLifeTest extends RigTest {
  private static final int BYTES = 64;
  private static final int MANY = 24;

  private final int maxConnections;
  private Rig.Pair pair;
  private Probe owner;
  private Region granted;
  private Region source;

  GrantLifeTest(Setup setup, int maxConnections) {
    super(setup);
    this.maxConnections = maxConnections;
  }

  @BeforeEach
  void connect() {
    pair = rig.pair(b -> Rig.smallest(b).maxConnections(maxConnections));
    owner = pair.server();
    granted = pair.serverSide().allocate(BYTES);
    source = pair.clientSide().allocate(BYTES);
    source.memory().copyFrom(MemorySegment.ofArray(bytes(BYTES)));
  }

  @Test
  void aRevokedGrantDoesNotReachTheNextOfTheSameRange() {
    Grant first = owner.grant(granted, 0, BYTES, Access.WRITE, 1);
    owner.call(_ -> first.revoke(2));
    owner.result(2);
    owner.grant(granted, 0, BYTES, Access.WRITE, 3);
    assertRefused(pair, first.remote());
  }

  @Test
  void theGrantOfAnEndedConnectionDoesNotReachThatOfItsSuccessor() {
    RemoteRegion stale = owner.grant(granted, 0, BYTES, Access.WRITE, 1).remote();
    pair.client().connection().close();
    owner.assertClosedCleanly();
    Rig.Pair next = rig.connect(pair.clientSide(), new Probe(), pair.serverSide(), new Probe());
    next.server().grant(granted, 0, BYTES, Access.WRITE, 1);
    assertRefused(next, stale);
  }

  @Test
  void aGrantIsMadeAndUsedWhileBothEndsArePausedAndThePeerGivesNoCredits() {
    for (Probe end : new Probe[] {owner, pair.client()}) {
      end.call(c -> run(c, Connection::pauseReading));
    }
    Await.until(
        "the window is full",
        () -> owner.call(c -> Probe.offer(c, 0, bytes(200))) == OfferResult.BACK_PRESSURED);

    RemoteRegion remote = owner.grant(granted, 0, BYTES, Access.READ, 1).remote();
    pair.client().submit(c -> c.read(remote, 0, source, 0, BYTES, 2));
    assertEquals(BYTES, pair.client().result(2));
    assertArrayEquals(new byte[BYTES], source.memory().toArray(JAVA_BYTE));
    pair.client().call(c -> run(c, Connection::resumeReading));
  }

  @Test
  void manyGrantsAtOnceAllWork() {
    owner.call(c -> run(c, this::grantMany));
    for (int i = 0; i < MANY; i++) {
      int at = i;
      RemoteRegion remote = ((Grant) Probe.get(owner.token(at))).remote();
      pair.client().submit(c -> c.write(remote, 0, source, at, 1, at));
    }
    pair.client().send(0, bytes(1));
    owner.receive();
    assertEquals(MANY, granted.memory().mismatch(source.memory()));
  }

  @Test
  void grantsThatACloseOvertakesEndOnce() {
    assertEachTokenComesBack(Connection::close);
    owner.assertClosedCleanly();
  }

  @Test
  void grantsThatAnAbortOvertakesEndOnce() {
    assertEachTokenComesBack(c -> c.abort(new RdmaException(RdmaException.Reason.CLOSED, "Stop")));
  }

  private void assertEachTokenComesBack(Consumer<Connection> end) {
    owner.call(c -> run(c, ((Consumer<Connection>) this::grantMany).andThen(end)));
    Probe.get(owner.closed);
    for (int i = 0; i < MANY; i++) {
      assertTrue(owner.token(i).isDone(), "token " + i);
    }
    assertEquals(0, owner.strays.get());
    granted.close();
  }

  private void grantMany(Connection connection) {
    for (int i = 0; i < MANY; i++) {
      assertEquals(OfferResult.ACCEPTED, granted.grant(connection, i, 1, Access.WRITE, i));
    }
  }

  private void assertRefused(Rig.Pair on, RemoteRegion stale) {
    on.client().submit(c -> c.write(stale, 0, source, 0, BYTES, 9));
    on.client().connection().close();
    assertFalse(on.client().failure().getMessage().isEmpty());
    assertFalse(on.server().failure().getMessage().isEmpty());
    assertArrayEquals(new byte[BYTES], granted.memory().toArray(JAVA_BYTE));
  }

  private static Connection run(Connection connection, Consumer<Connection> step) {
    step.accept(connection);
    return connection;
  }
}
