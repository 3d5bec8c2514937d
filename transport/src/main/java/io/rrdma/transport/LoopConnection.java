package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.Driver;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** A connection as the application sees it, and the phase that its parts share. */
final class LoopConnection implements Connection {
  final Worker worker;
  final boolean accepted;
  final Callbacks callbacks;
  final ControlQueue control;
  final Opening opening;
  final Closing closing;
  final Grants grants;

  /** What its work requests' ids start with, or 0 while it has no place in the loop's table. */
  long owner;

  Phase phase = Phase.OPENING;

  private final Driver driver;
  private @Nullable Channel channel;

  /** The channel's, while the connection is open. */
  private @Nullable Outbound outbound;

  private @Nullable Object attachment;
  private boolean established;
  private boolean refusedEarly;
  private volatile boolean open;
  private volatile Address remote;
  private volatile String engineReason = "the address names it";

  @SuppressWarnings(
      "NullAway") // The parts only keep this reference and read the fields above them.
  LoopConnection(Worker worker, Address remote, boolean accepted, ConnectionHandler handler) {
    this.worker = worker;
    driver = worker.loop.driver();
    this.remote = remote;
    this.accepted = accepted;
    callbacks = new Callbacks(this, handler);
    control = new ControlQueue(worker);
    opening = new Opening(this);
    closing = new Closing(this);
    grants = new Grants(this);
  }

  @Override
  public OfferResult offer(int stream, DirectBuffer buffer, int offset, int length) {
    requireLoop();
    Objects.checkFromIndexSize(offset, length, buffer.capacity());
    Outbound taker = outbound;
    return taker == null ? refuse() : taker.offer(stream, buffer, offset, length);
  }

  @Override
  public OfferResult tryClaim(int stream, int length, Claim claim) {
    requireLoop();
    Outbound taker = outbound;
    return taker == null ? refuse() : taker.tryClaim(stream, length, claim);
  }

  @Override
  public boolean discard(int stream) {
    requireLoop();
    if (channel == null || !channel.fragmenter.discard(stream)) {
      return false;
    }
    channel.flushLater();
    return true;
  }

  @Override
  public OfferResult read(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token) {
    return transfer(SendRequest.Operation.READ, remote, remoteOffset, local, offset, length, token);
  }

  @Override
  public OfferResult write(
      RemoteRegion remote, long remoteOffset, Region local, long offset, long length, long token) {
    return transfer(
        SendRequest.Operation.WRITE, remote, remoteOffset, local, offset, length, token);
  }

  @Override
  public OfferResult compareAndSwap(
      RemoteRegion remote, long remoteOffset, long expected, long replacement, long token) {
    return atomic(
        SendRequest.Operation.COMPARE_AND_SWAP, remote, remoteOffset, expected, replacement, token);
  }

  @Override
  public OfferResult fetchAndAdd(RemoteRegion remote, long remoteOffset, long addend, long token) {
    return atomic(SendRequest.Operation.FETCH_AND_ADD, remote, remoteOffset, addend, 0, token);
  }

  @Override
  public boolean supportsAtomics() {
    return channel != null && channel.queuePair.supports(Capability.ATOMICS);
  }

  @Override
  public boolean execute(Runnable task) {
    return worker.loop.tryExecute(Objects.requireNonNull(task, "task"));
  }

  @Override
  public Runnable trigger(Runnable task) {
    Objects.requireNonNull(task, "task");
    ReadyTask ready =
        new ReadyTask() {
          @Override
          protected void onReady() {
            task.run();
          }
        };
    return () -> worker.loop.schedule(ready);
  }

  @Override
  public boolean inLoop() {
    return worker.loop.inLoop();
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public int maxMessageBytes() {
    return channel == null ? 0 : channel.outbound.maxMessageBytes();
  }

  @Override
  public int maxClaimBytes() {
    return channel == null ? 0 : channel.outbound.maxClaimBytes();
  }

  @Override
  public Address remoteAddress() {
    return remote;
  }

  @Override
  public String engine() {
    return remote.scheme();
  }

  @Override
  public String engineReason() {
    return engineReason;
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
    worker.loop.runOrExecute(() -> closing.abort(cause));
  }

  @Override
  public void close() {
    worker.loop.runOrExecute(closing::close);
  }

  @Override
  public Loop loop() {
    return worker.loop;
  }

  @Override
  public void allowHeadroom() {
    channel().outbound.allowHeadroom();
  }

  @Override
  public void limitArriving(long bytes) {
    channel().reassembler.allow(bytes);
  }

  @Override
  public void flush() {
    requireLoop();
    if (phase == Phase.OPEN) {
      channel().postNow();
    }
  }

  @Override
  public OfferResult lend(
      int stream, DirectBuffer buffer, int offset, int length, Runnable onReturn) {
    requireLoop();
    return phase != Phase.OPEN
        ? refuse()
        : channel().answer(channel().outbound.offerLarge(stream, buffer, offset, length, onReturn));
  }

  @Override
  public String toString() {
    return (accepted ? "from " : "to ")
        + remote
        + " "
        + phase
        + (channel == null ? "" : " " + channel);
  }

  Channel channel() {
    return Objects.requireNonNull(channel);
  }

  void requireLoop() {
    if (!driver.inThread() && !worker.threads.adoptCaller()) {
      throw new IllegalStateException(
          "Only the connection's loop may do this, not "
              + Thread.currentThread().getName()
              + ": call from a handler, or through Connection.execute");
    }
  }

  /** What a connection that is not open says to new work. */
  OfferResult refuse() {
    refusedEarly = true;
    return phase == Phase.OPENING ? OfferResult.BACK_PRESSURED : OfferResult.CLOSED;
  }

  /** Records which engine a bare address led to. */
  void choose(Address address, String reason) {
    remote = address;
    engineReason = reason;
  }

  boolean hasAgreed() {
    return channel != null;
  }

  void agree(Channel agreed) {
    channel = agreed;
    worker.connections.route(owner, agreed);
  }

  void enter(Phase next) {
    phase = next;
    open = next == Phase.OPEN;
    outbound = open ? channel().outbound : null;
  }

  void onEstablished() {
    established = true;
    enter(Phase.OPEN);
    opening.onEstablished();
    channel().heartbeats.start();
    worker.tally.connectionsOpened++;
    FlightEvents.onChange(this, "opened", null);
    if (refusedEarly) {
      channel().answer(false);
      channel().onRoomMade();
    }
    callbacks.onConnected();
    closing.onEstablished();
    if (opening.wasDisconnected()) {
      closing.onDisconnected(null);
    }
  }

  /** Ends everything from our own records, since a device may drop its flushes. */
  void release(@Nullable RdmaException cause) {
    if (!phase.isBefore(Phase.RELEASING)) {
      return;
    }
    enter(Phase.RELEASING);
    closing.cancel();
    if (channel != null) {
      worker.connections.route(owner, null);
      channel.heartbeats.stop();
      channel.reader.stop();
      channel.outbound.endClaim();
      channel.fragmenter.clear();
      channel.operations.closeSinks();
    }
    opening.release(cause, grants::deregisterAll, () -> onReleased(cause));
  }

  private void onReleased(@Nullable RdmaException cause) {
    grants.onDeregistered();
    if (channel != null) {
      channel.reassembler.clear();
      if (opening.isDestroyed()) {
        channel.sends.release();
      }
      if (cause != null) {
        channel.operations.failAll(cause, opening.isDestroyed());
      }
    }
    enter(Phase.CLOSED);
    if (cause != null) {
      worker.tally.connectionsFailed++;
    }
    worker.dismiss(this);
    FlightEvents.onChange(this, "closed", cause);
    if (established || !accepted) {
      callbacks.onClosed(cause);
    }
  }

  private OfferResult transfer(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      Region local,
      long offset,
      long length,
      long token) {
    requireLoop();
    LocalRegion region = worker.regions.own(local);
    OperationChecks.transfer(kind, remote, remoteOffset, region, offset, length);
    if (phase != Phase.OPEN) {
      return refuse();
    }
    return channel()
        .answer(
            channel()
                .operations
                .transfer(kind, remote, remoteOffset, region, offset, length, token));
  }

  private OfferResult atomic(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      long operand,
      long swap,
      long token) {
    requireLoop();
    OperationChecks.atomic(remote, remoteOffset);
    if (phase != Phase.OPEN) {
      return refuse();
    }
    return channel()
        .answer(channel().operations.atomic(kind, remote, remoteOffset, operand, swap, token));
  }
}
