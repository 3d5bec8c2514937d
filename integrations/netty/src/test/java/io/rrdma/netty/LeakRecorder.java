package io.rrdma.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.rrdma.testing.Await;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Netty's leak detector, which the pom installs. It keeps what Netty's own would only log. */
public final class LeakRecorder<T> extends ResourceLeakDetector<T> {
  private static final BlockingQueue<String> LEAKS = new LinkedBlockingQueue<>();

  public LeakRecorder(Class<?> type, int interval) {
    super(type, interval);
  }

  public LeakRecorder(Class<?> type, int interval, long unused) {
    this(type, interval);
  }

  /** The buffers that have become unreachable without a release since the last call. */
  public static List<String> takeLeaks() {
    if (ResourceLeakDetector.getLevel() != Level.PARANOID) {
      throw new IllegalStateException("Leak detection is not PARANOID: run the tests with Maven");
    }
    // Once a second collection's references are queued, so are all of the first one's.
    collect();
    collect();
    ByteBuf next = UnpooledByteBufAllocator.DEFAULT.directBuffer(1); // Tracking it reports them.
    next.release();
    List<String> leaks = new ArrayList<>();
    LEAKS.drainTo(leaks);
    return leaks;
  }

  @Override
  protected boolean needReport() {
    return true;
  }

  @Override
  protected void reportTracedLeak(String type, String records) {
    LEAKS.add(type + records);
  }

  @Override
  protected void reportUntracedLeak(String type) {
    LEAKS.add(type);
  }

  private static void collect() {
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    Reference<Object> garbage = new PhantomReference<>(new Object(), queue);
    System.gc();
    Await.until("a collection", () -> garbage.equals(queue.poll()));
  }
}
