package io.rrdma.bench.parts;

import io.rrdma.transport.flow.LargeMessage;
import io.rrdma.transport.flow.LargeMessagePool;
import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.link.Slab;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.driver.SpareMemory;
import java.util.Objects;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A buffer taken and released. */
@State(Scope.Thread)
public class Pools {
  private static final int BUFFER_BYTES = 8192;

  private final Device device = Devices.open("shm");
  private final ProtectionDomain domain = device.allocateProtectionDomain();
  private final Slab slab = new Slab(domain, new SpareMemory(), 16 * BUFFER_BYTES);
  private final SendPool sends = new SendPool(BUFFER_BYTES, () -> {});
  private final LargeMessagePool large = new LargeMessagePool();

  @Setup
  public void fill() {
    sends.add(slab);
  }

  @Benchmark
  public long sendBuffer() {
    SendPool.Buffer buffer = sends.take();
    sends.release(buffer);
    return buffer.address();
  }

  @Benchmark
  public LargeMessage largeMessage() {
    LargeMessage message = Objects.requireNonNull(large.take(1 << 20));
    large.release(message);
    return message;
  }

  @TearDown
  public void close() {
    slab.close();
    domain.close();
    device.close();
  }
}
