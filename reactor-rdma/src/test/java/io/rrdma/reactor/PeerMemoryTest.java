package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.assertFails;
import static io.rrdma.reactor.Rig.assertWorks;
import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.testing.Await;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@ParameterizedClass
@MethodSource("io.rrdma.reactor.Setup#engines")
class PeerMemoryTest extends RigTest {
  private static final int BYTES = 100_000;
  private static final Route<RemoteRegion, Void> INVERT = Route.of("invert", Codec.remoteRegion());

  private final CompletableFuture<Peer> served = new CompletableFuture<>();
  private Region serverRegion;
  private Region clientRegion;
  private Peer server;
  private Peer client;

  PeerMemoryTest(Setup setup) {
    super(setup);
  }

  @BeforeEach
  void connect() {
    rig.serverSide(transport -> transport.maxOperations(2));
    serverRegion = rig.serverSide().allocate(BYTES);
    clientRegion = rig.clientSide().allocate(BYTES);
    clientRegion.memory().copyFrom(MemorySegment.ofArray(CallsTest.random(BYTES)));
    ServerBuilder builder = basics().onPeer(served::complete).onRequest(INVERT, this::invert);
    server = rig.connect(rig.serve(builder)).connect().block(PATIENCE);
    client = Mono.fromFuture(served).block(PATIENCE);
  }

  @Test
  void aHandlerReadsAndWritesItsCallersMemory() {
    Mono.usingWhen(
            server.grant(clientRegion, 0, BYTES, Access.READ_WRITE),
            granted -> server.send(INVERT, granted.remote()),
            PeerGrant::revoke)
        .block(PATIENCE);

    byte[] before = CallsTest.random(BYTES);
    for (int i = 0; i < BYTES; i++) {
      assertEquals((byte) ~before[i], clientRegion.memory().get(JAVA_BYTE, i));
    }
    clientRegion.close();
  }

  @Test
  void operationsBeyondTheConnectionsDepthWaitTheirTurn() {
    RemoteRegion remote = grant(Access.READ).remote();
    Flux.range(0, 100)
        .flatMap(i -> client.read(remote, i * 1000L, serverRegion, i * 1000L, 1000))
        .blockLast(PATIENCE);
    assertEquals(-1, serverRegion.memory().mismatch(clientRegion.memory()));
  }

  @Test
  void atomicsGiveTheOldValueWhereTheDeviceHasThem() {
    clientRegion.memory().set(JAVA_LONG, 8, 40);
    if (!client.supportsAtomics()) {
      assertFails(
          Reason.UNSUPPORTED,
          false,
          "",
          client.fetchAndAdd(new RemoteRegion(0, 16, 0, Access.ALL), 8, 1));
      return;
    }
    RemoteRegion remote = grant(Access.ATOMIC).remote();
    assertEquals(40, client.fetchAndAdd(remote, 8, 2).block(PATIENCE));
    assertEquals(42, client.compareAndSwap(remote, 8, 41, 0).block(PATIENCE));
    assertEquals(42, client.compareAndSwap(remote, 8, 42, 7).block(PATIENCE));
    assertEquals(7, clientRegion.memory().get(JAVA_LONG, 8));
  }

  @Test
  void whatIsKnownToBeWrongIsRefusedWithTheConnectionUnharmed() {
    RemoteRegion remote = grant(Access.READ).remote();
    assertFails(Reason.ACCESS_DENIED, false, "", client.write(remote, 0, serverRegion, 0, 1));
    Mono<Void> outside = client.read(remote, BYTES, serverRegion, 0, 1);
    assertThrows(IndexOutOfBoundsException.class, () -> outside.block(PATIENCE));
    serverRegion.close();
    assertFails(Reason.CLOSED, false, "", client.read(remote, 0, serverRegion, 0, 1));
    assertWorks(server);
  }

  @Test
  void aRevokedGrantReachesNothingAndEndsTheConnection() {
    PeerGrant granted = grant(Access.READ);
    assertEquals(Reason.IN_USE, assertThrows(RdmaException.class, clientRegion::close).reason());
    granted.revoke().and(granted.revoke()).block(PATIENCE);

    Mono<Void> stale = client.read(granted.remote(), 0, serverRegion, 0, 8);
    assertInstanceOf(CallException.class, Recorder.of(stale, 1).awaitEnd());
    assertEquals(0, serverRegion.memory().get(JAVA_LONG, 0));
    server.onClose().block(PATIENCE);
    granted.revoke().block(PATIENCE);
  }

  @Test
  void aCancelledReadKeepsItsRegionInUseUntilItEnds() {
    RemoteRegion remote = grant(Access.READ).remote();
    CompletableFuture<Throwable> refusal = new CompletableFuture<>();
    rig.serverSide()
        .nextLoop()
        .execute(
            () -> {
              Recorder.of(client.read(remote, 0, serverRegion, 0, BYTES), 1).cancel();
              refusal.complete(tryClose(serverRegion));
            });

    assertEquals(
        Reason.IN_USE, ((RdmaException) Mono.fromFuture(refusal).block(PATIENCE)).reason());
    Await.until("the read has ended", () -> tryClose(serverRegion) == null);
    assertWorks(server);
  }

  @Test
  void aGrantThatNobodyWaitsForIsRevoked() {
    CompletableFuture<Throwable> refusal = new CompletableFuture<>();
    rig.clientSide()
        .nextLoop()
        .execute(
            () -> {
              Recorder.of(server.grant(clientRegion, 0, BYTES, Access.READ), 1).cancel();
              refusal.complete(tryClose(clientRegion));
            });

    assertInstanceOf(RdmaException.class, Mono.fromFuture(refusal).block(PATIENCE));
    Await.until("the grant is gone", () -> tryClose(clientRegion) == null);
    assertWorks(server);
  }

  private Mono<Void> invert(RemoteRegion remote, Call call) {
    MemorySegment memory = serverRegion.memory();
    return call.peer()
        .read(remote, 0, serverRegion, 0, BYTES)
        .then(
            Mono.fromRunnable(
                () -> {
                  for (int i = 0; i < BYTES; i += Long.BYTES) {
                    memory.set(JAVA_LONG, i, ~memory.get(JAVA_LONG, i));
                  }
                }))
        .then(call.peer().write(remote, 0, serverRegion, 0, BYTES));
  }

  private PeerGrant grant(Access access) {
    return server.grant(clientRegion, 0, BYTES, access).block(PATIENCE);
  }

  private static RdmaException tryClose(Region region) {
    try {
      region.close();
      return null;
    } catch (RdmaException e) {
      return e;
    }
  }
}
