package io.rrdma.netty.reactor;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import reactor.core.scheduler.NonBlocking;

/** Makes daemon threads for Netty, on which Reactor refuses to block. */
final class NonBlockingThreads extends DefaultThreadFactory {
  private static final class EventLoopThread extends FastThreadLocalThread implements NonBlocking {
    EventLoopThread(Runnable task, String name) {
      super(task, name);
    }
  }

  NonBlockingThreads() {
    super("rrdma-netty", true);
  }

  @Override
  protected Thread newThread(Runnable task, String name) {
    return new EventLoopThread(task, name);
  }
}
