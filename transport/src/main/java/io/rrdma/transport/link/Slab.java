package io.rrdma.transport.link;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.function.IntConsumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Memory for buffers, and its registration. It comes from an automatic arena, because Agrona checks
 * no lifetime: a buffer that is kept too long shows stale bytes and crashes nothing.
 */
public final class Slab implements AutoCloseable {
  /** Its bytes are read only after a completion, which no device lets pass them. */
  private static final Set<MemoryAccess> RIGHTS =
      Set.of(MemoryAccess.LOCAL_WRITE, MemoryAccess.RELAXED_ORDERING);

  public final UnsafeBuffer bytes;
  public final long address;

  private final MemorySegment memory;
  private final Ledger ledger;
  private final IntConsumer account;
  private final Runnable recycler;
  private @Nullable MemoryRegion region;
  private int key;

  /** {@code account} is given 1 when the memory is registered, and -1 when it no longer is. */
  Slab(MemorySegment memory, Ledger ledger, IntConsumer account, Runnable recycler) {
    this.memory = memory;
    this.ledger = ledger;
    this.account = account;
    this.recycler = recycler;
    bytes = new FixedBuffer(memory.asByteBuffer());
    address = memory.address();
  }

  /** Registers the memory unless it is, which may block. */
  public void register(ProtectionDomain domain) {
    if (region == null) {
      region = ledger.register(domain, memory, RIGHTS);
      key = region.localKey();
      account.accept(1);
    }
  }

  /** Registers a new slab, which is recycled if that fails. */
  public Slab registeredIn(ProtectionDomain domain) {
    try {
      register(domain);
      return this;
    } catch (RdmaException e) {
      recycle();
      throw e;
    }
  }

  /** That of its last registration. */
  public int key() {
    return key;
  }

  /** One of its buffers, for sending. */
  public SendPool.Buffer buffer(int offset, int length) {
    return new SendPool.Buffer(new UnsafeBuffer(bytes, offset, length), address + offset, key, -1);
  }

  SendPool.Buffer wideBuffer(int offset, int length, int index) {
    var view = new FixedBuffer(memory.asSlice(offset, length).asByteBuffer());
    return new SendPool.Buffer(view, address + offset, key, index);
  }

  /** Lets go of the memory, once this one is closed and the loop is done with it. */
  public void recycle() {
    recycler.run();
  }

  /** Closes and recycles it, unless the device refuses. Returns whether it is gone. */
  public boolean free() {
    boolean closed = Teardown.close(this);
    if (closed) {
      recycle();
    }
    return closed;
  }

  /** Deregisters the memory, which may block. It can be registered again. */
  @Override
  public void close() {
    if (region != null) {
      region.close();
      region = null;
      account.accept(-1);
    }
  }
}
