package io.rrdma.cm.rdmacm;

import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ffi.Errno;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a listener's rejection from the other things that a {@code REJECTED} event stands for. */
final class Rejections {
  // InfiniBand's reasons. No installed header names them.
  private static final int NO_LISTENER = 8;
  private static final int BY_CONSUMER = 28;

  /**
   * An iWARP adapter reports TCP's reset as ECONNRESET, and a rejection as ECONNREFUSED. These
   * vendors' drivers, siw and erdma, report a rejection as ECONNRESET. Nothing else tells them
   * apart.
   */
  private static final Set<Integer> REJECTING_BY_RESET = Set.of(0x626d74, 0x1ded);

  private Rejections() {}

  /** Null if the listener rejected the request. */
  static @Nullable RdmaException failureIn(
      ChannelEvent event, DeviceAttributes device, InetSocketAddress remote) {
    int status = event.status();
    if (device.iwarp()) {
      int rejected =
          REJECTING_BY_RESET.contains(device.vendorId()) ? Errno.ECONNRESET : Errno.ECONNREFUSED;
      return status == -rejected || event.handshake().privateData().length > 0
          ? null
          : CmFailures.noListener(remote);
    }
    return switch (status) {
      case BY_CONSUMER -> null;
      case NO_LISTENER -> CmFailures.noListener(remote);
      default -> CmFailures.refusedByFabric(remote, status);
    };
  }
}
