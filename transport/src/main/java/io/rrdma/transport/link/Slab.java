package io.rrdma.transport.link;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.SpareMemory;
import io.rrdma.verbs.engine.Pages;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Registered memory for a window's worth of buffers. It comes from an automatic arena, because
 * Agrona checks no lifetime: a buffer that is kept too long shows stale bytes and crashes nothing.
 */
public final class Slab implements AutoCloseable {
  public final UnsafeBuffer bytes;
  public final long address;
  public final int key;
  private final Ledger ledger;
  private final MemoryRegion region;
  private final MemorySegment memory;
  private final Consumer<MemorySegment> recycler;

  /** Takes memory and registers it, which may block. */
  public Slab(Ledger ledger, ProtectionDomain domain, SpareMemory spares, int length) {
    this(ledger, domain, spares.take(length, Pages.alignmentFor(domain.device())), spares::give);
  }

  /** Registers memory that goes back to the system when it is recycled. */
  public Slab(Ledger ledger, ProtectionDomain domain, Pages pages) {
    this(ledger, domain, pages.memory(), _ -> pages.free());
  }

  private Slab(
      Ledger ledger,
      ProtectionDomain domain,
      MemorySegment memory,
      Consumer<MemorySegment> recycler) {
    this.ledger = ledger;
    this.memory = memory;
    this.recycler = recycler;
    bytes = new FixedBuffer(memory.asByteBuffer());
    try {
      region = ledger.register(domain, memory, Set.of(MemoryAccess.LOCAL_WRITE));
    } catch (RdmaException e) {
      recycle();
      throw e;
    }
    ledger.registeredBytes.addAndGet(memory.byteSize());
    address = region.address();
    key = region.localKey();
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
    recycler.accept(memory);
  }

  /** Deregisters the memory, which may block. */
  @Override
  public void close() {
    region.close();
    ledger.registeredBytes.addAndGet(-memory.byteSize());
  }
}
