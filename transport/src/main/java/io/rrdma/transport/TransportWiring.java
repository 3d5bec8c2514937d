package io.rrdma.transport;

import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.group.LoopGroup;
import io.rrdma.transport.group.WorkerPool;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.Tls;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.Engine;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;

/** The one place where the API names the machinery that implements it. */
final class TransportWiring {
  private TransportWiring() {}

  static Transport start(
      Settings values,
      Threading threading,
      Tls tls,
      ThreadFactory threads,
      Supplier<List<Engine>> engines) {
    RawMemory.requireFlag();
    TransportSettings settings =
        new TransportSettings(
            values, threading == Threading.DEDICATED, threading == Threading.CALLER);
    return LoopGroup.start(settings, tls, threads, engines);
  }

  static Transport guest(List<Transport> hosts) {
    return LoopGroup.guestOf(hosts.stream().map(LoopGroup.class::cast).toList());
  }

  static LoopPool pool(int mostLoops, ThreadFactory threads) {
    RawMemory.requireFlag();
    return new WorkerPool(mostLoops, threads);
  }
}
