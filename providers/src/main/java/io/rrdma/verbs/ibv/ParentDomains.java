package io.rrdma.verbs.ibv;

import static java.util.Objects.requireNonNull;

import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Callback;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Parent domains. All share two callbacks, and each is known to them by a number. */
final class ParentDomains {
  static final QueueAllocator DEFAULT_ALLOCATOR =
      new QueueAllocator() {
        @Override
        public Answer allocate(long bytes, long alignment, long resourceType) {
          return new UseDefault();
        }

        @Override
        public void free(MemorySegment segment, long resourceType) {}
      };

  private static final Struct INIT = Abi.struct("ibv_parent_domain_init_attr", 48);
  private static final Field DOMAIN = INIT.field("pd", 0, 8);
  private static final Field GIVEN = INIT.field("comp_mask", 16, 4);
  private static final Field ALLOCATE = INIT.field("alloc", 24, 8);
  private static final Field FREE = INIT.field("free", 32, 8);
  private static final Field NUMBER = INIT.field("pd_context", 40, 8);
  private static final int ALL_GIVEN =
      Abi.constant(
          "IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT", 3);
  private static final int USE_DEFAULT = Abi.constant("IBV_ALLOCATOR_USE_DEFAULT", -1);

  private static final long ON_ALLOCATE = Callback.pointerTo(ParentDomains::allocate);
  private static final long ON_FREE = Callback.pointerTo(ParentDomains::free);

  /** {@code lent} keeps the segments reachable while the provider has them. */
  private record Lender(QueueAllocator allocator, Map<Long, MemorySegment> lent) {}

  private static final Map<Long, Lender> LENDERS = new ConcurrentHashMap<>();
  private static final AtomicLong NUMBERS = new AtomicLong();

  private ParentDomains() {}

  static IbvProtectionDomain create(IbvProtectionDomain base, QueueAllocator allocator) {
    long number = NUMBERS.incrementAndGet();
    LENDERS.put(number, new Lender(allocator, new ConcurrentHashMap<>()));
    try (Arena arena = Arena.ofConfined()) {
      long init = INIT.allocate(arena);
      GIVEN.set(init, ALL_GIVEN);
      ALLOCATE.set(init, ON_ALLOCATE);
      FREE.set(init, ON_FREE);
      NUMBER.set(init, number);
      return new IbvProtectionDomain(
          base.context,
          List.of(base.handle),
          () -> {
            DOMAIN.set(init, base.handle.address());
            long raw = base.context.address();
            return ExtendedCall.ALLOCATE_PARENT_DOMAIN.call(raw, raw, init);
          },
          () -> LENDERS.remove(number));
    } catch (RuntimeException e) {
      LENDERS.remove(number);
      throw e;
    }
  }

  @SuppressWarnings("UnusedVariable") // C's signature.
  private static long allocate(long domain, long number, long bytes, long alignment, long type) {
    Lender lender = requireNonNull(LENDERS.get(number));
    return switch (lender.allocator.allocate(bytes, alignment, type)) {
      case QueueAllocator.Failure _ -> 0;
      case QueueAllocator.UseDefault _ -> USE_DEFAULT;
      case QueueAllocator.Memory(MemorySegment segment) -> {
        if (!segment.isNative()
            || segment.isReadOnly()
            || !segment.scope().isAlive()
            || segment.byteSize() < bytes
            || segment.address() % Math.max(1, alignment) != 0) {
          lender.allocator.free(segment, type);
          throw new IllegalArgumentException(
              "A queue needs %d writable native bytes aligned to %d, but the allocator gave %s"
                  .formatted(bytes, alignment, segment));
        }
        lender.lent.put(segment.address(), segment);
        yield segment.address();
      }
    };
  }

  @SuppressWarnings("UnusedVariable") // C's signature.
  private static long free(long domain, long number, long address, long type, long spare) {
    Lender lender = requireNonNull(LENDERS.get(number));
    lender.allocator.free(requireNonNull(lender.lent.remove(address)), type);
    return 0;
  }
}
