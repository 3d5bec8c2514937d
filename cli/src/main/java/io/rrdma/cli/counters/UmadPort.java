package io.rrdma.cli.counters;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.ffi.Library;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A local InfiniBand port, opened through libibumad to talk to performance managers. */
final class UmadPort implements AutoCloseable {
  private static final Library LIBRARY = new Library("libibumad.so.3", "libibumad3", "libibumad");
  private static final int GENERAL_SERVICES_QP = 1;
  private static final int GENERAL_SERVICES_KEY = 0x80010000;
  private static final int TIMEOUT_MS = 1000;
  private static final int RETRIES = 2;

  /** Offsets in {@code umad_port_t}, and more than its size. */
  private static final int NUMBER_OFFSET = 20;

  private static final int LID_OFFSET = 24;
  private static final int PORT_BYTES = 256;

  private final Arena arena = Arena.ofConfined();

  private final int descriptor;
  private final int agent;
  final int number;
  final int lid;

  /** With no device, or with port 0, the library takes the first active port. */
  UmadPort(@Nullable String device, int port) {
    long name = device == null ? 0 : arena.allocateFrom(device).address();
    MemorySegment info = arena.allocate(PORT_BYTES, 8);
    String wanted =
        (device == null ? "an InfiniBand device" : device) + (port == 0 ? "" : " port " + port);
    if (!LIBRARY.has("umad_init")) {
      throw new CommandFailure(
          "--group needs libibumad: install it (Debian: apt-get install libibumad3)");
    }
    if (call("umad_init") < 0 || call("umad_get_port", name, port, info.address()) < 0) {
      throw new CommandFailure(
          "Cannot find "
              + wanted
              + " for management datagrams: check the name, and 'modprobe ib_umad'");
    }
    number = info.get(JAVA_INT, NUMBER_OFFSET);
    lid = info.get(JAVA_INT, LID_OFFSET);
    call("umad_release_port", info.address());
    descriptor = call("umad_open_port", name, port);
    if (descriptor < 0) {
      throw new CommandFailure(
          "Cannot open "
              + wanted
              + " for management datagrams: that needs an InfiniBand link, and root or"
              + " access to /dev/infiniband/umad*. Without --group, counters come from sysfs");
    }
    agent = call("umad_register", descriptor, PerformanceManager.MANAGEMENT_CLASS, 1, 0, 0);
    if (agent < 0) {
      close();
      throw new CommandFailure(
          wanted + " refuses performance management (error " + -agent + "): leave out --group");
    }
  }

  /** Sends a datagram to the port of that LID, and returns its answer. */
  byte[] exchange(int targetLid, byte[] datagram) {
    int header = call("umad_size");
    MemorySegment buffer = arena.allocate(header + (long) datagram.length, 8);
    MemorySegment body = buffer.asSlice(header).copyFrom(MemorySegment.ofArray(datagram));
    MemorySegment length = arena.allocateFrom(JAVA_INT, datagram.length);
    call(
        "umad_set_addr", buffer.address(), targetLid, GENERAL_SERVICES_QP, 0, GENERAL_SERVICES_KEY);
    if (call("umad_send", descriptor, agent, buffer.address(), datagram.length, TIMEOUT_MS, RETRIES)
            < 0
        || call(
                "umad_recv",
                descriptor,
                buffer.address(),
                length.address(),
                TIMEOUT_MS * (RETRIES + 2))
            < 0
        || call("umad_status", buffer.address()) != 0) {
      throw new CommandFailure(
          "LID " + targetLid + " does not answer: check the LID, and that the port is active");
    }
    return body.toArray(JAVA_BYTE);
  }

  @Override
  public void close() {
    call("umad_close_port", descriptor);
    arena.close();
  }

  private static int call(String function, long... arguments) {
    return LIBRARY.call(function, arguments).intValue();
  }
}
