package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Watch;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_event_channel}, whose events are copied, acknowledged and sent to the driver. */
final class EventChannel implements AutoCloseable {
  static final Library LIBRARY = new Library("librdmacm.so.1", "librdmacm1", "librdmacm");

  private static final Field DESCRIPTOR = Abi.opaque("rdma_event_channel").field("fd", 0, 4);
  private static final int PORT_SPACE_TCP = Abi.constant("RDMA_PS_TCP", 0x106);

  private final Executor driver;
  private final Handle handle;
  private final long address;
  private final Watch watch;
  private final Map<Long, KernelId> ids = new ConcurrentHashMap<>();

  EventChannel(Executor driver) {
    this.driver = driver;
    handle =
        Handle.create(
            "connection manager",
            List.of(),
            () -> LIBRARY.call("rdma_create_event_channel").pointer(CmFailures::cannotStart),
            channel -> {
              LIBRARY.call("rdma_destroy_event_channel", channel);
              return new Result(0, 0);
            });
    address = handle.address();
    try {
      watch = new Watch(DESCRIPTOR.getInt(address), this::read);
      watch.start();
    } catch (RuntimeException e) {
      handle.close();
      throw e;
    }
  }

  KernelId newId() {
    return adopt(
        () -> {
          try (Arena arena = Arena.ofConfined()) {
            long out = arena.allocate(Long.BYTES, Long.BYTES).address();
            LIBRARY
                .call("rdma_create_id", address, out, 0, PORT_SPACE_TCP)
                .check("create a connection id");
            return Field.POINTER.get(out);
          }
        });
  }

  /** Moves an id here from another channel. The old object is then closed. */
  KernelId takeOver(KernelId id, EventChannel from) {
    return id.handle.call(
        raw ->
            adopt(
                () -> {
                  LIBRARY.call("rdma_migrate_id", raw, address).check("hand a request over");
                  from.ids.remove(raw);
                  id.handle.disown();
                  return raw;
                }));
  }

  /** Destroys the ids that are left, too. */
  @Override
  public void close() {
    watch.close();
    ids.values().forEach(KernelId::interrupt);
    handle.closeWithChildren();
  }

  private KernelId adopt(LongSupplier constructor) {
    Handle owned =
        Handle.create(
            "connection id",
            List.of(handle),
            constructor,
            raw -> {
              ids.remove(raw); // First, since a new id may have the pointer once it is freed.
              return LIBRARY.call("rdma_destroy_id", raw);
            });
    KernelId id = new KernelId(owned);
    owned.run(raw -> ids.put(raw, id));
    return id;
  }

  private @Nullable Runnable read() {
    long raw;
    try (Arena arena = Arena.ofConfined()) {
      long out = arena.allocate(Long.BYTES, Long.BYTES).address();
      Result result = LIBRARY.call("rdma_get_cm_event", address, out);
      // Any failure but a dead channel's concerns one event, which the library has dropped.
      if ((result.error() != 0 && result.error() != Errno.EIO) || !Watch.gotEvent(result)) {
        return null;
      }
      raw = Field.POINTER.get(out);
    }
    try {
      return route(raw);
    } finally {
      LIBRARY.call("rdma_ack_cm_event", raw);
    }
  }

  /** Until the event is acknowledged, its id cannot be freed, so the pointer identifies it. */
  private @Nullable Runnable route(long raw) {
    ChannelEvent event = ChannelEvent.copyOf(raw);
    if (event.type() != ChannelEvent.Type.CONNECT_REQUEST) {
      KernelId id = ids.get(ChannelEvent.ID.get(raw));
      return id == null ? null : () -> driver.execute(() -> id.owner.onEvent(event));
    }
    KernelId listener = ids.get(ChannelEvent.LISTENER.get(raw));
    KernelId request = adopt(() -> ChannelEvent.ID.get(raw));
    return listener == null
        ? request::discard
        : () -> driver.execute(() -> listener.owner.onRequest(request, event.handshake()));
  }
}
