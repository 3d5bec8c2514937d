package io.rrdma.cm.rdmacm;

import io.rrdma.cm.rdmacm.Layouts.Event;
import io.rrdma.cm.rdmacm.Layouts.RawId;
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
            () -> LIBRARY.call("rdma_create_event_channel").pointer(Failures::cannotStart),
            channel -> {
              LIBRARY.call("rdma_destroy_event_channel", channel);
              return new Result(0, 0);
            });
    address = handle.address();
    try {
      watch = new Watch(RawId.CHANNEL_FD.getInt(address), this::read);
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
                .call("rdma_create_id", address, out, 0, RawId.PORT_SPACE_TCP)
                .check("create a connection id");
            return Field.POINTER.get(out);
          }
        });
  }

  /** Moves an id here from another channel. The old object is then closed. */
  KernelId takeOver(KernelId id) {
    return id.handle.call(
        raw ->
            adopt(
                () -> {
                  LIBRARY.call("rdma_migrate_id", raw, address).check("hand a request over");
                  id.channel.ids.remove(raw);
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
    KernelId id =
        new KernelId(
            this,
            Handle.create(
                "connection id",
                List.of(handle),
                constructor,
                raw -> {
                  ids.remove(raw); // First, since a new id may have the pointer once it is freed.
                  return LIBRARY.call("rdma_destroy_id", raw);
                }));
    id.handle.run(raw -> ids.put(raw, id));
    return id;
  }

  private @Nullable Runnable read() {
    long raw;
    try (Arena arena = Arena.ofConfined()) {
      long out = arena.allocate(Long.BYTES, Long.BYTES).address();
      Result result = LIBRARY.call("rdma_get_cm_event", address, out);
      // Any failure but a dead channel's concerns one event, which the library has dropped.
      if (result.error() != 0 && result.error() != Errno.EIO) {
        return null;
      }
      if (!Watch.gotEvent(result)) {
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
      KernelId id = ids.get(Event.ID.get(raw));
      return id == null ? null : () -> driver.execute(() -> id.owner.onEvent(event));
    }
    KernelId listener = ids.get(Event.LISTENER.get(raw));
    KernelId request = adopt(() -> Event.ID.get(raw));
    return listener == null
        ? request::close
        : () -> driver.execute(() -> listener.owner.onRequest(request, event.handshake()));
  }
}
