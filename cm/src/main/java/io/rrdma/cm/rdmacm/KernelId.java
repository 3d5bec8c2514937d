package io.rrdma.cm.rdmacm;

import static io.rrdma.cm.rdmacm.EventChannel.LIBRARY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Interruptible;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.ibv.Ece;
import io.rrdma.verbs.ibv.ManagedQueuePair;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id} and its calls, any of which may block. Any thread may call. */
final class KernelId implements ManagedQueuePair.Manager, AutoCloseable {
  /** Who is told about an id, on the driver's thread. */
  interface Owner {
    default void onEvent(ChannelEvent event) {}

    default void onRequest(KernelId request, Handshake handshake) {
      request.discard();
    }
  }

  private static final Struct STRUCT = Abi.opaque("rdma_cm_id");
  private static final Field CONTEXT = STRUCT.field("verbs", 0, 8);
  private static final Field SOURCE = STRUCT.field("route.addr.src_storage", 32, 128);
  private static final Field DESTINATION = STRUCT.field("route.addr.dst_storage", 160, 128);
  private static final Field PEER_GID = STRUCT.field("route.addr.addr.ibaddr.dgid", 304, 16);
  private static final Field PORT = STRUCT.field("port_num", 348, 1);
  private static final int OPTION_LEVEL = Abi.constant("RDMA_OPTION_ID", 0);
  private static final int OPTION_TOS = Abi.constant("RDMA_OPTION_ID_TOS", 0);
  private static final int OPTION_ACK_TIMEOUT = Abi.constant("RDMA_OPTION_ID_ACK_TIMEOUT", 3);

  /** How long the kernel waits for a neighbour or for the subnet manager. */
  private static final int RESOLVE_TIMEOUT_MS = 5000;

  /** The kernel's own cap, by default. */
  private static final int BACKLOG = 1024;

  final Handle handle;
  private final Interruptible connecting = new Interruptible();
  volatile Owner owner = new Owner() {};

  KernelId(Handle handle) {
    this.handle = handle;
  }

  Result bind(InetSocketAddress address) {
    try (Arena arena = Arena.ofConfined()) {
      return call("rdma_bind_addr", SocketAddresses.write(address, arena));
    }
  }

  Result listen() {
    return call("rdma_listen", BACKLOG);
  }

  /** 0 leaves the host's default, which a site may have set. */
  void setTypeOfService(int typeOfService) {
    if (typeOfService != 0) {
      setOption(OPTION_TOS, typeOfService).check("set the type of service");
    }
  }

  /** Linux has the option from 5.1. It holds for this id alone, even if that is a listener. */
  Result setAckTimeout(Duration timeout) {
    return setOption(OPTION_ACK_TIMEOUT, ackExponent(timeout));
  }

  /** The least n for which 4.096 µs times 2^n is as long. Never 0, which means for ever. */
  static int ackExponent(Duration timeout) {
    long units = Math.ceilDiv(timeout.toNanos(), 4096);
    return Math.max(1, Long.SIZE - Long.numberOfLeadingZeros(units - 1));
  }

  Result resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination) {
    try (Arena arena = Arena.ofConfined()) {
      return call(
          "rdma_resolve_addr",
          source == null ? 0 : SocketAddresses.write(source, arena),
          SocketAddresses.write(destination, arena),
          RESOLVE_TIMEOUT_MS);
    }
  }

  Result resolveRoute() {
    return call("rdma_resolve_route", RESOLVE_TIMEOUT_MS);
  }

  @Override
  public void fill(long attributes, long mask) {
    call("rdma_init_qp_attr", attributes, mask).check(CmFailures::peerLeft);
  }

  @Override
  public Ece peerEce() {
    return LIBRARY.has("rdma_get_remote_ece")
        ? Ece.from(raw -> call("rdma_get_remote_ece", raw))
        : Ece.NONE;
  }

  @Override
  public void offer(Ece own) {
    if (LIBRARY.has("rdma_set_local_ece")) {
      own.passTo(raw -> call("rdma_set_local_ece", raw)).check("offer connection options (ECE)");
    }
  }

  Result connect(Handshake handshake, QueuePair queuePair) {
    try (Arena arena = Arena.ofConfined()) {
      return connecting.call(
          () -> call("rdma_connect", ChannelEvent.write(handshake, queuePair, arena)));
    }
  }

  /** Ends a {@link #connect}. While one waits, neither the id nor its queue pair can be freed. */
  void interrupt() {
    connecting.interrupt();
  }

  Result accept(Handshake handshake, QueuePair queuePair) {
    try (Arena arena = Arena.ofConfined()) {
      return call("rdma_accept", ChannelEvent.write(handshake, queuePair, arena));
    }
  }

  Result establish() {
    return call("rdma_establish");
  }

  /** Fails only if the peer has gone, so there is nothing to report. */
  void reject(byte[] privateData) {
    try (Arena arena = Arena.ofConfined()) {
      call("rdma_reject", arena.allocateFrom(JAVA_BYTE, privateData).address(), privateData.length);
    }
  }

  /** Fails only if the connection has ended already, so there is nothing to report. */
  void disconnect() {
    call("rdma_disconnect");
  }

  /** Runs a call on librdmacm's {@code ibv_context}, which is 0 if the id has no device. */
  <T> T withContext(LongFunction<T> call) {
    return handle.call(id -> call.apply(CONTEXT.get(id)));
  }

  boolean hasDevice() {
    return handle.call(CONTEXT::get) != 0;
  }

  InetSocketAddress local() {
    return handle.call(id -> SocketAddresses.read(SOURCE.in(id)));
  }

  InetSocketAddress remote() {
    return handle.call(id -> SocketAddresses.read(DESTINATION.in(id)));
  }

  Gid peerGid() {
    return handle.call(PEER_GID::getGid);
  }

  int port() {
    return handle.call(PORT::getInt);
  }

  /** Closes it on another thread, for a caller that must not wait. */
  void discard() {
    BlockingCalls.POOL.execute(this::close);
  }

  @Override
  public void close() {
    handle.close();
  }

  private Result setOption(int option, int value) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = arena.allocateFrom(JAVA_BYTE, (byte) value).address();
      return call("rdma_set_option", OPTION_LEVEL, option, raw, 1);
    }
  }

  private Result call(String function, long... rest) {
    long[] arguments = new long[1 + rest.length];
    System.arraycopy(rest, 0, arguments, 1, rest.length);
    return handle.call(
        id -> {
          arguments[0] = id;
          return LIBRARY.call(function, arguments);
        });
  }
}
