package io.rrdma.transport.connection;

import static io.rrdma.verbs.SendRequest.Operation.COMPARE_AND_SWAP;
import static io.rrdma.verbs.SendRequest.Operation.FETCH_AND_ADD;
import static io.rrdma.verbs.SendRequest.Operation.READ;
import static io.rrdma.verbs.SendRequest.Operation.WRITE;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.transport.Access;
import io.rrdma.transport.Claim;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Loan;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.flow.ClaimedRoom;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.memory.LocalRegion;
import io.rrdma.transport.memory.OperationChecks;
import io.rrdma.transport.memory.Regions;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.room.KeptBytes;
import io.rrdma.transport.tls.Tls;
import io.rrdma.transport.tls.TlsIdentity;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** A connection as the application sees it. It checks each call, and hands it to the right part. */
public final class LoopConnection implements Connection, LocalRegion.Grantee {
  private final PollingLoop loop;
  private final Regions regions;
  final Lifecycle life;
  private @Nullable Object attachment;

  LoopConnection(Home home, Tls tls, ConnectionHandler handler, Address remote, boolean accepted) {
    loop = home.loop();
    regions = home.commons().regions();
    life = new Lifecycle(home, tls, this, handler, remote, accepted);
  }

  /** Starts to connect, from any thread. Returns null if the loop takes no task now. */
  public static @Nullable Connection connect(
      Home home, Tls tls, ConnectionHandler handler, Address address) {
    LoopConnection connection = new LoopConnection(home, tls, handler, address, false);
    return connection.execute(connection.life::connect) ? connection : null;
  }

  /** Answers a request that came to the listener with this id, which may have a bare address. */
  public static void accept(
      Home home,
      Tls tls,
      ConnectionHandler handler,
      CmEvent.ConnectRequest request,
      UUID listenerId,
      boolean bare) {
    Address peer = request.id().remoteAddress();
    Lifecycle life = new LoopConnection(home, tls, handler, peer, true).life;
    life.onCalled(bare);
    life.accept(request, listenerId);
  }

  @Override
  public OfferResult offer(int stream, DirectBuffer buffer, int offset, int length) {
    Parts open = open();
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    return open == null
        ? life.refuse()
        : result(open.outbound().offer(stream, buffer, offset, length));
  }

  @Override
  public OfferResult lend(
      int stream, DirectBuffer buffer, int offset, int length, Runnable onReturn) {
    Objects.requireNonNull(onReturn, "onReturn");
    Parts open = open();
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    return open == null
        ? life.refuse()
        : result(open.outbound().lend(stream, buffer, offset, length, onReturn));
  }

  @Override
  public OfferResult offer(int stream, DirectBuffer[] parts, int count) {
    Parts open = open();
    Objects.checkFromIndexSize(0, count, parts.length);
    return open == null ? life.refuse() : result(open.outbound().offer(stream, parts, count));
  }

  @Override
  public OfferResult tryClaim(int stream, int length, Claim claim) {
    Parts open = open();
    ClaimedRoom room = (ClaimedRoom) claim.buffer();
    return open == null ? life.refuse() : result(open.outbound().tryClaim(stream, length, room));
  }

  @Override
  public boolean keep(DirectBuffer buffer, int offset, int length, Loan loan) {
    Parts parts = agreed();
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    return parts.keeper().keep(buffer, offset, length, (KeptBytes) loan.buffer());
  }

  @Override
  public boolean isWritable() {
    Parts open = open();
    return open == null ? life.refuse() == OfferResult.ACCEPTED : open.outbound().isWritable();
  }

  @Override
  public void flush() {
    Parts open = open();
    try {
      if (open != null) {
        open.outbound().post();
      }
    } catch (RdmaException e) {
      life.onBroken(e);
    }
  }

  @Override
  public boolean discard(int stream) {
    loop.requireThread();
    Parts parts = life.parts();
    return parts != null && parts.outbound().discard(stream);
  }

  @Override
  public void pauseReading() {
    agreed().inbound().pause(true);
  }

  @Override
  public void resumeReading() {
    agreed().inbound().pause(false);
    agreed().agenda().flushLater();
  }

  @Override
  public void allowHeadroom() {
    agreed().outbound().allowHeadroom();
  }

  @Override
  public void allowSilence(Duration timeout) {
    agreed();
    life.allowSilence(timeout);
  }

  @Override
  public void limitArriving(long bytes) {
    agreed().reassembler().allow(bytes);
  }

  @Override
  public OfferResult read(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token) {
    return transfer(READ, remote, remoteOffset, local, offset, length, token);
  }

  @Override
  public OfferResult write(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token) {
    return transfer(WRITE, remote, remoteOffset, local, offset, length, token);
  }

  @Override
  public OfferResult compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement, long token) {
    return atomic(COMPARE_AND_SWAP, remote, remoteOffset, expected, replacement, token);
  }

  @Override
  public OfferResult fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend, long token) {
    return atomic(FETCH_AND_ADD, remote, remoteOffset, addend, 0, token);
  }

  @Override
  public OfferResult grant(Region region, long offset, long length, Access access, long token) {
    Parts open = openOneSided();
    LocalRegion local = regions.own(region);
    OperationChecks.grant(local, offset, length, access);
    if (open == null) {
      return life.refuse();
    }
    open.grants().grant(local, offset, length, access, token);
    return OfferResult.ACCEPTED;
  }

  @Override
  public boolean supportsAtomics() {
    Parts parts = life.parts();
    return parts != null && parts.allowsOneSided() && parts.operations().supportsAtomics();
  }

  @Override
  public boolean execute(Runnable task) {
    return loop.tryExecute(task);
  }

  @Override
  public Runnable trigger(Runnable task) {
    ReadyTask ready = ReadyTask.of(task);
    return () -> loop.schedule(ready);
  }

  @Override
  public Loop loop() {
    return loop;
  }

  @Override
  public boolean inLoop() {
    return loop.inLoop();
  }

  @Override
  public boolean isOpen() {
    return life.isOpen();
  }

  @Override
  public int maxMessageBytes() {
    Parts parts = life.parts();
    return parts != null ? parts.terms().maxMessageBytes() : 0;
  }

  @Override
  public int maxClaimBytes() {
    Parts parts = life.parts();
    return parts != null ? parts.outbound().maxClaimBytes() : 0;
  }

  @Override
  public int pieceBytes() {
    return agreed().outbound().pieceBytes();
  }

  @Override
  public @Nullable Address localAddress() {
    return life.local;
  }

  @Override
  public Address remoteAddress() {
    return life.remote();
  }

  @Override
  public String engine() {
    return life.remote().scheme();
  }

  @Override
  public String engineReason() {
    return life.engineReason();
  }

  @Override
  public boolean usesTls() {
    return life.tls.isWanted();
  }

  @Override
  public @Nullable TlsIdentity tlsIdentity() {
    Parts parts = life.parts();
    return parts == null || parts.securing() == null ? null : parts.securing().identity();
  }

  @Override
  public void attach(@Nullable Object attachment) {
    this.attachment = attachment;
  }

  @Override
  public @Nullable Object attachment() {
    return attachment;
  }

  @Override
  public void abort(RdmaException cause) {
    Objects.requireNonNull(cause, "cause");
    loop.runOrExecute(() -> life.abort(cause));
  }

  @Override
  public void close() {
    loop.runOrExecute(life::close);
  }

  @Override
  public String toString() {
    return life.toString();
  }

  /** Checks the thread, and returns the parts if the connection takes new work. */
  private @Nullable Parts open() {
    loop.requireThread();
    return life.openParts();
  }

  private @Nullable Parts openOneSided() {
    Parts open = open();
    if (open != null && !open.allowsOneSided()) {
      throw Causes.bypassesTls();
    }
    return open;
  }

  private Parts agreed() {
    loop.requireThread();
    Parts parts = life.parts();
    if (parts == null) {
      throw new IllegalStateException(
          "The connection is not established: call in or after onConnected");
    }
    return parts;
  }

  private OfferResult transfer(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      Region region,
      long offset,
      long length,
      long token) {
    Parts open = openOneSided();
    LocalRegion local = regions.own(region);
    OperationChecks.transfer(kind, remote, remoteOffset, local, offset, length);
    return open == null
        ? life.refuse()
        : result(
            open.operations().transfer(kind, remote, remoteOffset, local, offset, length, token));
  }

  private OfferResult atomic(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long offset,
      long operand,
      long swap,
      long token) {
    Parts open = openOneSided();
    OperationChecks.atomic(remote, offset);
    return open == null
        ? life.refuse()
        : result(open.operations().atomic(kind, remote, offset, operand, swap, token));
  }

  private static OfferResult result(boolean taken) {
    return taken ? OfferResult.ACCEPTED : OfferResult.BACK_PRESSURED;
  }
}
