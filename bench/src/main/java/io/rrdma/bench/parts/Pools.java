package io.rrdma.bench.parts;

import io.rrdma.transport.pool.LargeMessage;
import io.rrdma.transport.pool.LargeMessagePool;
import io.rrdma.transport.pool.SendPool;
import io.rrdma.transport.pool.Slab;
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
    int number = sends.take();
    long address = sends.get(number).address();
    sends.release(number);
    return address;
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
