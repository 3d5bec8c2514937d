package io.rrdma.cm.rdmacm;

import io.rrdma.cm.rdmacm.Layouts.RawId;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ibv.IbvDevice;
import java.util.HashMap;
import java.util.Map;

/**
 * A connector's devices. Any thread may call.
 *
 * <p>librdmacm's own contexts are shared by the whole process, and it closes them when it sees fit.
 * So each is matched with a context of ours: queue-pair numbers hold for the whole device.
 */
final class OpenDevices implements AutoCloseable {
  private final Map<IbvDevice.Identity, IbvDevice> devices = new HashMap<>();
  private boolean closed;

  IbvDevice of(KernelId id) {
    return id.handle.call(raw -> beside(RawId.CONTEXT.get(raw)));
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    devices.values().forEach(IbvDevice::destroy);
  }

  private synchronized IbvDevice beside(long context) {
    if (context == 0) {
      throw Failures.removed();
    }
    if (closed) {
      throw new RdmaException(RdmaException.Reason.CLOSED, "The connection manager is closed");
    }
    return devices.computeIfAbsent(
        IbvDevice.Identity.of(context), _ -> IbvDevice.openBeside(context));
  }
}
