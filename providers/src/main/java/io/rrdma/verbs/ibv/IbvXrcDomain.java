package io.rrdma.verbs.ibv;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.ffi.Abi;
import io.rrdma.verbs.ffi.Errno;
import io.rrdma.verbs.ffi.Field;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Library;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ffi.Struct;
import io.rrdma.verbs.report.Text;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_xrcd}. */
final class IbvXrcDomain implements XrcDomain {
  private static final Struct INIT = Abi.struct("ibv_xrcd_init_attr", 12);
  private static final Field GIVEN = INIT.field("comp_mask", 0, 4);
  private static final Field DESCRIPTOR = INIT.field("fd", 4, 4);
  private static final Field FLAGS = INIT.field("oflags", 8, 4);
  private static final int ALL_GIVEN =
      Abi.constant("IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS", 3);
  private static final int O_CREAT = Abi.constant("O_CREAT", 64);
  private static final int O_EXCL = Abi.constant("O_EXCL", 128);
  private static final int FOR_WRITING = Abi.constant("O_RDWR | O_CLOEXEC", 524290);

  private static final Struct OPEN = Abi.struct("ibv_qp_open_attr", 32);
  private static final Field OPEN_GIVEN = OPEN.field("comp_mask", 0, 4);
  private static final Field OPEN_NUMBER = OPEN.field("qp_num", 4, 4);
  private static final Field OPEN_DOMAIN = OPEN.field("xrcd", 8, 8);
  private static final Field OPEN_TYPE = OPEN.field("qp_type", 24, 4);
  private static final int OPEN_ALL_GIVEN =
      Abi.constant("IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE", 11);

  private final IbvContext context;

  private final Handle handle;

  IbvXrcDomain(IbvContext context, @Nullable Path file, Mode mode) {
    if (file == null && mode != Mode.CREATE) {
      throw Arguments.invalid("A private XRC domain has no file to look for: use CREATE");
    }

    this.context = context;

    handle =
        Handle.create(
            "XRC domain",
            List.of(context.handle),
            () -> open(context.address(), file, mode),
            domain -> ExtendedCall.CLOSE_XRCD.call(context.address(), domain));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxSegments) {
    return new IbvSharedQueue(
        context,
        IbvProtectionDomain.on(context, domain).handle,
        new IbvSharedQueue.Xrc(handle, IbvCompletionQueue.on(context, completions).handle),
        depth,
        maxSegments);
  }

  @Override
  public Receiver createReceiver() {
    return receiver(
        "create an XRC receiver",
        () -> QueuePairCreation.createReceiver(context.address(), handle.address()));
  }

  @Override
  public Receiver openReceiver(int number) {
    try (Arena arena = Arena.ofConfined()) {
      long raw = OPEN.allocate(arena);
      OPEN_GIVEN.set(raw, OPEN_ALL_GIVEN);
      OPEN_NUMBER.set(raw, number);
      OPEN_DOMAIN.set(raw, handle.address());
      OPEN_TYPE.set(raw, QueuePairKind.XRC_RECEIVE.code);
      return receiver(
          "open the XRC receiver " + number,
          () -> ExtendedCall.OPEN_QP.call(context.address(), context.address(), raw));
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  private Receiver receiver(String action, Supplier<Result> constructor) {
    return new QueuePairControl(
        context,
        QueuePairKind.XRC_RECEIVE,
        List.of(handle),
        () -> constructor.get().pointer(action));
  }

  /** The kernel keeps the file's inode, so the descriptor is needed only for the call. */
  private static long open(long context, @Nullable Path file, Mode mode) {
    try (Arena arena = Arena.ofConfined()) {
      int descriptor = file == null ? -1 : descriptorOf(file, arena);
      long init = INIT.allocate(arena);
      GIVEN.set(init, ALL_GIVEN);
      DESCRIPTOR.set(init, descriptor);
      FLAGS.set(init, mode == Mode.OPEN ? 0 : mode == Mode.CREATE ? O_CREAT : O_CREAT | O_EXCL);
      Result result = ExtendedCall.OPEN_XRCD.call(context, context, init);
      if (descriptor >= 0) {
        Library.C.call("close", descriptor);
      }
      return result.pointer(errno -> refusal(Text.printable(String.valueOf(file)), mode, errno));
    }
  }

  private static int descriptorOf(Path file, Arena arena) {
    Result result =
        Library.C.call("open", arena.allocateFrom(file.toString()).address(), FOR_WRITING);
    if (result.intValue() < 0) {
      throw Arguments.invalid(
          "Cannot open %s: %s. An XRC domain needs an existing, writable file"
              .formatted(Text.printable(file.toString()), Errno.describe(result.errno())));
    }
    return result.intValue();
  }

  private static RdmaException refusal(String file, Mode mode, int errno) {
    if (mode == Mode.OPEN && errno == Errno.EAGAIN) {
      return Arguments.invalid(file + " has no XRC domain: open it with CREATE");
    }
    return mode == Mode.CREATE_NEW && errno == Errno.EINVAL
        ? new RdmaException(Reason.IN_USE, file + " has an XRC domain already: open it with OPEN")
        : Errno.failure("open an XRC domain", errno);
  }
}
