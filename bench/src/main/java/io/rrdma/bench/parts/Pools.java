package io.rrdma.bench.parts;

import io.rrdma.transport.link.Ledger;
import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.link.Slab;
import io.rrdma.transport.link.Slabs;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.room.Room;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.SpareMemory;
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
  private final Slab slab =
      new Slabs(device, new Ledger(), new SpareMemory())
          .allocate(16 * BUFFER_BYTES)
          .registeredIn(domain);
  private final SendPool sends = new SendPool(BUFFER_BYTES, () -> {});
  private final RoomPool rooms = newRooms();

  /** A pool whose loop never turns, and so never trims it. */
  static RoomPool newRooms() {
    return new RoomPool(new PollingLoop(new Driver(), 2, 0, () -> true), 8 << 20);
  }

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
  public Room largeMessage() {
    Room room = rooms.take(1 << 20);
    room.release();
    return room;
  }

  @TearDown
  public void close() {
    slab.close();
    domain.close();
    device.close();
  }
}
