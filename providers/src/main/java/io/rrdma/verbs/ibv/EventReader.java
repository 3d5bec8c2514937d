package io.rrdma.verbs.ibv;

import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.FastCall;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ffi.Watch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads a context's asynchronous events and its completion channel. An event is acknowledged at
 * once, since its object cannot be destroyed before. Until then that object's pointer is good.
 */
final class EventReader {
  /** What a completion queue is told. */
  interface Watched {
    Runnable notification();

    void markOverrun();
  }

  // What an event's object is known by.
  static final Field QP_NUMBER = Abi.opaque("ibv_qp").field("qp_num", 52, 4);
  static final Field SRQ_CONTEXT = Abi.opaque("ibv_srq").field("srq_context", 8, 8);

  private static final Field ASYNC_FD = Abi.opaque("ibv_context").field("async_fd", 268, 4);
  private static final Field CHANNEL_FD = Abi.opaque("ibv_comp_channel").field("fd", 8, 4);
  private static final Struct EVENT = Abi.struct("ibv_async_event", 16);
  private static final Field OBJECT = EVENT.field("element.qp", 0, 8);
  private static final Field PORT = EVENT.field("element.port_num", 0, 4);
  private static final Field TYPE = EVENT.field("event_type", 8, 4);

  private final Long2ObjectHashMap<Watched> queues = new Long2ObjectHashMap<>();
  private final MemorySegment notified = Arena.ofAuto().allocate(2L * Long.BYTES, Long.BYTES);
  private final Consumer<DeviceEvent> listener;
  private final List<Watch> watches = new ArrayList<>(2);
  private long channel;

  EventReader(Consumer<DeviceEvent> listener) {
    this.listener = listener;
  }

  void start(long context) {
    channel = Verbs.call("ibv_create_comp_channel", context).pointer("create a completion channel");
    FastCall get = new FastCall(Verbs.LIBRARY.find("ibv_get_cq_event"));
    FastCall acknowledge = new FastCall(Verbs.LIBRARY.find("ibv_ack_cq_events"));
    watches.add(new Watch(CHANNEL_FD.getInt(channel), () -> readNotification(get, acknowledge)));
    watches.add(new Watch(ASYNC_FD.getInt(context), () -> readEvent(context)));
    watches.forEach(Watch::start);
  }

  /** The channel that all of the device's completion queues share. */
  long channel() {
    return channel;
  }

  synchronized void watch(long address, Watched queue) {
    queues.put(address, queue);
  }

  synchronized void forget(long address) {
    queues.remove(address);
  }

  void notifyOn(Driver driver) {
    watches.getFirst().moveTo(driver);
  }

  void stop() {
    watches.forEach(Watch::close);
    if (channel != 0) {
      Verbs.call("ibv_destroy_comp_channel", channel);
      channel = 0;
    }
  }

  /** A loop may do this for each message that wakes it, so it allocates nothing. */
  private @Nullable Runnable readNotification(FastCall get, FastCall acknowledge) {
    long out = notified.address();
    // Only the slow call learns why there is no event.
    if (get.call(channel, out, out + Long.BYTES) != 0
        && !Watch.gotEvent(Verbs.call("ibv_get_cq_event", channel, out, out + Long.BYTES))) {
      return null;
    }
    Watched queue = find(Field.POINTER.get(out));
    acknowledge.call(Field.POINTER.get(out), 1, 0);
    return queue == null ? null : queue.notification();
  }

  private synchronized @Nullable Watched find(long address) {
    return queues.get(address);
  }

  private @Nullable Runnable readEvent(long context) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = EVENT.allocate(arena);
      if (!Watch.gotEvent(Verbs.call("ibv_get_async_event", context, raw))) {
        return null;
      }
      try {
        DeviceEvent.Type type = Codes.EVENT.decode(TYPE.getInt(raw));
        if (type == null) {
          return null;
        }
        DeviceEvent event = copy(type, raw);
        return () -> listener.accept(event);
      } finally {
        Verbs.call("ibv_ack_async_event", raw);
      }
    }
  }

  private DeviceEvent copy(DeviceEvent.Type type, long raw) {
    return switch (type) {
      case PORT_ACTIVE,
          PORT_ERROR,
          LID_CHANGE,
          PKEY_CHANGE,
          SM_CHANGE,
          CLIENT_REREGISTER,
          GID_CHANGE ->
          new DeviceEvent(type, PORT.getInt(raw), 0);
      case QP_FATAL,
          QP_REQUEST_ERROR,
          QP_ACCESS_ERROR,
          COMMUNICATION_ESTABLISHED,
          SEND_QUEUE_DRAINED,
          PATH_MIGRATED,
          PATH_MIGRATION_ERROR,
          QP_LAST_WQE_REACHED ->
          new DeviceEvent(type, 0, QP_NUMBER.getInt(OBJECT.get(raw)));
      case SRQ_ERROR, SRQ_LIMIT_REACHED ->
          new DeviceEvent(type, 0, 0, (int) SRQ_CONTEXT.get(OBJECT.get(raw)));
      case CQ_ERROR -> {
        Watched queue = find(OBJECT.get(raw));
        if (queue != null) {
          queue.markOverrun();
        }
        yield new DeviceEvent(type, 0, 0);
      }
      default -> new DeviceEvent(type, 0, 0);
    };
  }
}
