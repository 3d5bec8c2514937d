package io.rrdma.transport;

import io.rrdma.transport.flow.ReceiveWindow;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.flow.WorkId;
import io.rrdma.transport.pool.Slab;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.UnsupportedCapabilityException;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A connection's reads, writes and atomics. They are posted in order, in parts, as the send queue
 * and the read depth allow. Some devices complete a write before an earlier read.
 */
final class Operations {
  /** Parts no longer than this let heartbeats and messages through between them. */
  private static final int MAX_PART_BYTES = 1 << 20;

  private static final Set<MemoryAccess> SINK_RIGHTS =
      Set.of(MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_WRITE);

  private final LoopConnection connection;
  private final DeviceContext device;
  private final Endowment endowment;
  private final boolean exposesSinks;
  private final QueuePair queuePair;
  private final ReceiveWindow scratch;
  private final SendQueue sends;
  private final int readDepth;
  private final int partBytes;

  /** Made at the first operation, since most connections have none. */
  private Operation[] ring = {};

  private long ended;
  private long posted;
  private long accepted;
  private int inFlight;
  private int readsInFlight;
  private int nextResultSlot;

  Operations(
      LoopConnection connection,
      Endowment endowment,
      QueuePair queuePair,
      ReceiveWindow scratch,
      SendQueue sends,
      int readDepth) {
    this.connection = connection;
    this.endowment = endowment;
    device = endowment.device;
    exposesSinks = device.needsWritableSinks();
    this.queuePair = queuePair;
    this.scratch = scratch;
    this.sends = sends;
    this.readDepth = readDepth;
    partBytes = (int) Math.min(MAX_PART_BYTES, device.device.attributes().maxMessageBytes());
  }

  boolean transfer(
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
      operation.local = endowment.memory.registration(local);
      operation.localOffset = offset;
    }
    if (!operation.reads()) {
      sends.onWriteAccepted();
    }
    return true;
  }

  boolean atomic(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      long operand,
      long swap,
      long token) {
    if (!queuePair.supports(Capability.ATOMICS)) {
      throw new UnsupportedCapabilityException(device.device.name(), Capability.ATOMICS);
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
  boolean post() {
    if (posted == accepted || connection.phase == Phase.FAULTING) {
      return false;
    }
    SendRequest[] requests = connection.worker.sendRequests;
    int count = 0;
    while (posted != accepted && inFlight < ReceiveWindow.OPERATION_SLOTS) {
      Operation operation = at(posted);
      Registration local = operation.local;
      if (local != null && (!local.isReady() || operation.length == 0)) {
        if (count == 0) {
          settleUnposted(operation, local);
        } else {
          connection.channel().flushLater();
        }
        break;
      }
      if (operation.reads() && readsInFlight == readDepth) {
        break;
      }
      describeNextPart(operation, requests[count]);
      if (count > 0) {
        requests[count - 1].next(requests[count]);
      }
      count++;
    }
    if (count > 0) {
      queuePair.post(requests[0]);
    }
    return count > 0;
  }

  void onCompleted(int slot) {
    Operation operation = onReturned(slot);
    if (operation.inFlight != 0 || operation.postedBytes != operation.length || operation.broken) {
      return;
    }
    if (operation.local == null) {
      succeed(operation, scratch.bytes().getLong(scratch.resultOffset(operation.resultSlot)));
    } else if (operation.exposed) {
      operation.local.release(failure -> onSinkClosed(operation, failure));
    } else {
      succeed(operation, operation.length);
    }
  }

  void onError(int slot) {
    onReturned(slot).broken = true;
  }

  /** Takes the sinks from the peer, ahead of the control call that ends the connection. */
  void closeSinks() {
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
  void failAll(RdmaException cause, boolean freed) {
    while (ended != accepted) {
      Operation operation = at(ended);
      if (!freed) {
        operation.local = null; // Its region stays in use for good.
      }
      end(operation);
      connection.callbacks.onFailure(operation.token, cause);
    }
  }

  boolean isEmpty() {
    return ended == accepted;
  }

  boolean wasUsed() {
    return accepted > 0;
  }

  int inFlight() {
    return inFlight;
  }

  @Override
  public String toString() {
    return "operations=" + (accepted - ended);
  }

  private boolean hasRoom(SendRequest.Operation kind) {
    if (readDepth == 0 && kind != SendRequest.Operation.WRITE) {
      throw new RdmaException(
          RdmaException.Reason.UNSUPPORTED,
          connection.remoteAddress() + " or this device serves no reads: use writes or messages");
    }
    if (ring.length == 0) {
      ring = new Operation[connection.worker.settings.maxOperations];
      Arrays.setAll(ring, _ -> new Operation());
    }
    return accepted - ended < ring.length;
  }

  private void expose(Operation read, LocalRegion local, long offset) {
    Registration sink =
        new Registration(connection.worker, connection.control, device.blocks, local, _ -> {});
    read.local = sink;
    read.localOffset = 0;
    read.exposed = true;
    sink.start(endowment.domain(), local.memory().asSlice(offset, read.length), SINK_RIGHTS);
  }

  private void onSinkClosed(Operation read, @Nullable RdmaException failure) {
    if (failure != null) {
      // The key may still work, so the peer must lose its way to it.
      connection.release(failure);
    } else {
      connection.channel().onRoomMade();
      succeed(read, read.length);
    }
  }

  private Operation at(long sequence) {
    return ring[(int) (sequence % ring.length)];
  }

  private void describeNextPart(Operation operation, SendRequest request) {
    long id = WorkId.of(connection.owner, WorkId.OPERATION, (int) (posted % ring.length));
    long done = operation.postedBytes;
    long address = operation.remoteAddress + done;
    int key = operation.remoteKey;
    int length = (int) Math.min(partBytes, operation.length - done);
    switch (operation.kind) {
      case READ -> request.read(id, address, key);
      case WRITE -> request.write(id, address, key);
      case FETCH_AND_ADD -> request.fetchAndAdd(id, address, key, operation.operand);
      default -> request.compareAndSwap(id, address, key, operation.operand, operation.swap);
    }
    if (operation.local != null) {
      request.segment(operation.local.region(), operation.localOffset + done, length);
    } else {
      Slab slab = scratch.slab();
      operation.resultSlot = nextResultSlot++ & (ReceiveWindow.OPERATION_SLOTS - 1);
      request.segment(slab.address + scratch.resultOffset(operation.resultSlot), length, slab.key);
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
      sends.onWritePosted();
    }
  }

  /** Deals with an operation that has nothing to post, or cannot post it yet or at all. */
  private void settleUnposted(Operation operation, Registration local) {
    RdmaException failure = local.failure();
    Channel channel = connection.channel();
    if (operation.length > 0 && failure == null) {
      local.await(channel);
    } else if (operation.length > 0 && failure != null && !operation.reads()) {
      // A message that follows a write promises its data, so the write cannot fail alone.
      connection.closing.abort(failure);
    } else {
      onPosted(operation);
      channel.onRoomMade();
      if (operation.length > 0 && failure != null) {
        end(operation);
        connection.callbacks.onFailure(operation.token, failure);
      } else {
        succeed(operation, 0);
      }
      channel.outbound.endClaim();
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
    connection.worker.tally.operationsCompleted++;
    connection.callbacks.onCompletion(operation.token, result);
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
