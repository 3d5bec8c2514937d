package io.rrdma.transport.memory;

import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.link.Backing;
import io.rrdma.transport.link.Requests;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.WriteOrder;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.UnsupportedCapabilityException;
import io.rrdma.verbs.engine.Pinning;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A connection's reads, writes and atomics. They are posted in order, in parts, as the send queue
 * and the read depth allow. Some devices complete a write before an earlier read.
 */
public final class Operations {
  /** How many parts a connection has posted at most. */
  public static final int SLOTS = 16;

  public static final int RESULT_BYTES = SLOTS * Long.BYTES;

  /** Parts no longer than this let heartbeats and messages through between them. */
  private static final int MAX_PART_BYTES = 1 << 20;

  private static final Set<MemoryAccess> SINK_RIGHTS =
      Set.of(MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_WRITE, MemoryAccess.RELAXED_ORDERING);

  /**
   * What a connection has for its operations on a device.
   *
   * @param backing ends with {@link #RESULT_BYTES} that are for the results of atomics
   */
  public record Gear(
      Device device,
      QueuePair queuePair,
      ProtectionDomain domain,
      Control control,
      LocalMemory memory,
      Backing backing,
      Requests requests,
      Agenda agenda) {}

  private final Gear gear;
  private final Agenda agenda;
  private final WriteOrder writes;
  private final Tokens tokens;
  private final Binds binds;
  private final boolean exposesSinks;
  private final int maxOperations;
  private final int readDepth;
  private final int partBytes;
  private final int inlineBytes;

  /** Made at the first operation, since most connections have none. */
  private Operation[] ring = {};

  private long ended;
  private long posted;
  private long accepted;
  private int inFlight;
  private int readsInFlight;
  private int nextResultSlot;

  public Operations(Gear gear, WriteOrder writes, Tokens tokens, int maxOperations, int readDepth) {
    this.gear = gear;
    this.writes = writes;
    this.tokens = tokens;
    boolean mayBind =
        gear.device instanceof Pinning && gear.device.supports(Capability.NESTED_DOMAINS);
    this.maxOperations = mayBind ? Math.min(maxOperations, Binds.SLOT) : maxOperations;
    this.readDepth = readDepth;
    agenda = gear.agenda;
    inlineBytes = gear.queuePair.config().maxInlineBytes();
    binds = new Binds(gear.queuePair, agenda);
    exposesSinks = !gear.device.supports(Capability.PRIVATE_READ_SINKS);
    partBytes = (int) Math.min(MAX_PART_BYTES, gear.device.attributes().maxMessageBytes());
  }

  /** Where grants wait for one of the slots. */
  public Binds binds() {
    return binds;
  }

  public boolean supportsAtomics() {
    return gear.queuePair.supports(Capability.ATOMICS);
  }

  public boolean transfer(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      LocalRegion local,
      long offset,
      long length,
      long token) {
    if (!hasRoom(kind)) {
      return false;
    }
    local.acquire();
    Operation operation = at(accepted++);
    operation.start(kind, remote, remoteOffset, length, token);
    if (exposesSinks && operation.reads() && length > 0) {
      expose(operation, local, offset);
    } else {
      operation.local = gear.memory.registration(local);
      operation.localOffset = offset;
    }
    if (!operation.reads()) {
      writes.accepted++;
    }
    return true;
  }

  public boolean atomic(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      long operand,
      long swap,
      long token) {
    if (!supportsAtomics()) {
      throw new UnsupportedCapabilityException(gear.device.name(), Capability.ATOMICS);
    }
    if (!hasRoom(kind)) {
      return false;
    }
    Operation operation = at(accepted++);
    operation.start(kind, remote, remoteOffset, Long.BYTES, token);
    operation.operand = operand;
    operation.swap = swap;
    return true;
  }

  /** Posts what can go now, in one chain, and returns whether there was any. */
  public boolean post() {
    if (binds.isDue() && inFlight < SLOTS) {
      binds.post();
      inFlight++;
    }
    if (posted == accepted) {
      return false;
    }
    int count = 0;
    while (posted != accepted && inFlight < SLOTS) {
      Operation operation = at(posted);
      Registration local = operation.local;
      if (local != null && (!local.isReady() || operation.length == 0)) {
        if (count == 0) {
          settleUnposted(operation, local);
        } else {
          agenda.flushLater();
        }
        break;
      }
      if ((operation.reads() && readsInFlight == readDepth)
          || (local == null && !gear.backing.isReady())) {
        break;
      }
      describeNextPart(operation, gear.requests.send(count++));
    }
    if (count > 0) {
      gear.queuePair.post(gear.requests.send(0));
    }
    return count > 0;
  }

  public void onCompleted(int slot) {
    if (binds.owns(slot)) {
      inFlight--;
      binds.onCompleted();
      return;
    }
    Operation operation = onReturned(slot);
    if (operation.inFlight != 0 || operation.postedBytes != operation.length || operation.broken) {
      return;
    }
    if (operation.local == null) {
      succeed(operation, gear.backing.slab().bytes.getLong(operation.resultOffset));
    } else if (operation.exposed) {
      operation.local.release(failure -> onSinkClosed(operation, failure));
    } else {
      succeed(operation, operation.length);
    }
  }

  public void onError(int slot) {
    if (binds.owns(slot)) {
      inFlight--;
    } else {
      onReturned(slot).broken = true;
    }
  }

  /** Takes the sinks from the peer, ahead of the control call that ends the connection. */
  public void closeSinks() {
    for (Operation operation : ring) {
      if (operation.exposed && operation.local != null) {
        operation.local.release();
      }
    }
  }

  /**
   * Ends every operation that is left.
   *
   * @param freed whether the device is known to have let go of their memory
   */
  public void failAll(RdmaException cause, boolean freed) {
    while (ended != accepted) {
      Operation operation = at(ended);
      if (!freed) {
        operation.local = null; // Its region stays in use for good.
      }
      end(operation);
      tokens.onFailure(operation.token, cause);
    }
  }

  public boolean isEmpty() {
    return ended == accepted && binds.isEmpty();
  }

  public boolean wasUsed() {
    return accepted > 0;
  }

  public boolean isIdle() {
    return inFlight == 0;
  }

  @Override
  public String toString() {
    return "operations=" + (accepted - ended);
  }

  private boolean hasRoom(SendRequest.Operation kind) {
    if (readDepth == 0 && kind != SendRequest.Operation.WRITE) {
      throw new RdmaException(
          RdmaException.Reason.UNSUPPORTED,
          "The peer or this device serves no reads: use writes or messages");
    }
    if (ring.length == 0) {
      ring = new Operation[maxOperations];
      Arrays.setAll(ring, _ -> new Operation());
    }
    return agenda.answer(accepted - ended < ring.length);
  }

  private void expose(Operation read, LocalRegion local, long offset) {
    Registration sink = new Registration(gear.control, local, _ -> {});
    read.local = sink;
    read.localOffset = 0;
    read.exposed = true;
    sink.start(gear.domain, local.memory().asSlice(offset, read.length), SINK_RIGHTS);
  }

  private void onSinkClosed(Operation read, @Nullable RdmaException failure) {
    if (failure != null) {
      tokens.onExposed(failure);
    } else {
      agenda.onRoomMade();
      succeed(read, read.length);
    }
  }

  private Operation at(long sequence) {
    return ring[(int) (sequence % ring.length)];
  }

  private void describeNextPart(Operation operation, SendRequest request) {
    long id = WorkId.of(agenda.owner, WorkId.OPERATION, (int) (posted % ring.length));
    long done = operation.postedBytes;
    long address = operation.remoteAddress + done;
    int key = operation.remoteKey;
    int length = (int) Math.min(partBytes, operation.length - done);
    switch (operation.kind) {
      case READ -> request.read(id, address, key);
      case WRITE -> {
        request.write(id, address, key);
        if (length <= inlineBytes) {
          request.inline();
        }
      }
      case FETCH_AND_ADD -> request.fetchAndAdd(id, address, key, operation.operand);
      default -> request.compareAndSwap(id, address, key, operation.operand, operation.swap);
    }
    if (operation.local != null) {
      request.segment(operation.local.region(), operation.localOffset + done, length);
    } else {
      Slab slab = gear.backing.slab();
      gear.backing.onUsed();
      operation.resultOffset =
          slab.bytes.capacity() - RESULT_BYTES + (nextResultSlot++ & (SLOTS - 1)) * Long.BYTES;
      request.segment(slab.address + operation.resultOffset, length, slab.key());
    }
    inFlight++;
    readsInFlight += operation.reads() ? 1 : 0;
    operation.inFlight++;
    operation.postedBytes += length;
    if (operation.postedBytes == operation.length) {
      onPosted(operation);
    }
  }

  private void onPosted(Operation operation) {
    posted++;
    if (!operation.reads()) {
      writes.posted++;
    }
  }

  /** Deals with an operation that has nothing to post, or cannot post it yet or at all. */
  private void settleUnposted(Operation operation, Registration local) {
    RdmaException failure = local.failure();
    if (operation.length > 0 && failure == null) {
      local.await(agenda);
    } else if (operation.length > 0 && failure != null && !operation.reads()) {
      // A message that follows a write promises its data, so the write cannot fail alone.
      tokens.abort(failure);
    } else {
      onPosted(operation);
      agenda.onRoomMade();
      if (operation.length > 0 && failure != null) {
        end(operation);
        tokens.onFailure(operation.token, failure);
      } else {
        succeed(operation, 0);
      }
    }
  }

  private Operation onReturned(int slot) {
    Operation operation = ring[slot];
    inFlight--;
    readsInFlight -= operation.reads() ? 1 : 0;
    operation.inFlight--;
    return operation;
  }

  private void succeed(Operation operation, long result) {
    end(operation);
    tokens.onOperated(operation.token, result);
  }

  private void end(Operation operation) {
    if (operation.local != null) {
      operation.local.local().release();
      operation.local = null;
    }
    operation.ended = true;
    while (ended != accepted && at(ended).ended) {
      ended++;
    }
  }
}
