package io.rrdma.cli.qualify;

import com.sun.management.ThreadMXBean;
import io.rrdma.transport.Counter;
import io.rrdma.transport.Transport;
import java.lang.management.ManagementFactory;

/** What an end has spent between two marks. A mark's own garbage is left out. */
final class Odometer {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Of one transport, but {@code allocatedBytes} is the heap that any thread has taken. */
  record Spent(
      long sends,
      long posts,
      long sendCompletions,
      long receiveCompletions,
      long registrations,
      long allocatedBytes) {}

  private Spent earlier = new Spent(0, 0, 0, 0, 0, 0);
  private Spent later = earlier;
  private long allocatedAfterMark;

  void mark(Transport transport) {
    long allocated = THREADS.getTotalThreadAllocatedBytes() - allocatedAfterMark;
    earlier = later;
    later =
        new Spent(
            transport.count(Counter.SENDS),
            transport.count(Counter.POSTS),
            transport.count(Counter.SEND_COMPLETIONS),
            transport.count(Counter.RECEIVE_COMPLETIONS),
            transport.count(Counter.REGISTRATIONS),
            earlier.allocatedBytes + allocated);
    allocatedAfterMark = THREADS.getTotalThreadAllocatedBytes();
  }

  Spent spent() {
    return new Spent(
        later.sends - earlier.sends,
        later.posts - earlier.posts,
        later.sendCompletions - earlier.sendCompletions,
        later.receiveCompletions - earlier.receiveCompletions,
        later.registrations - earlier.registrations,
        later.allocatedBytes - earlier.allocatedBytes);
  }
}
