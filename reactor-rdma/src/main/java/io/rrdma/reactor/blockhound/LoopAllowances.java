package io.rrdma.reactor.blockhound;

import java.util.List;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** Tells BlockHound where the library's own threads wait on purpose. No handler runs in these. */
public final class LoopAllowances implements BlockHoundIntegration {
  static final List<String> METHODS =
      List.of(
          // Having nothing to do.
          "io.rrdma.transport.poll.Idler#idle",
          "io.rrdma.transport.poll.PollerThread#sleep",
          "io.rrdma.reactor.bridge.CompletionFlux$Poller#nap",
          // Waiting for another of the library's threads, which does not block.
          "io.rrdma.verbs.soft.DeviceLock#lock",
          "io.rrdma.verbs.shm.Doorway#hangUp",
          "io.rrdma.verbs.ffi.Gate#contend",
          "io.rrdma.transport.poll.PollerThread#stop",
          "io.rrdma.transport.loop.CommandRing#close",
          "io.rrdma.transport.seal.HandshakeRunner#run",
          "io.rrdma.transport.seal.HandshakeRunner#cancel",
          "io.rrdma.reactor.client.Resolver#lookUp",
          // Reading the class path, sysfs or the kernel's random bytes, and logging.
          "io.rrdma.verbs.ffi.PageAdvice#read",
          "io.rrdma.verbs.engine.Engine#all",
          "io.rrdma.verbs.shm.ShmEngine#open",
          "io.rrdma.verbs.soft.NumberTable#freeNumber",
          "io.rrdma.transport.seal.Opener#unwrap",
          "io.rrdma.verbs.report.ErrorLog#log",
          "io.rrdma.transport.choice.ChoiceLog#record");

  public LoopAllowances() {}

  @Override
  public void applyTo(BlockHound.Builder builder) {
    for (String method : METHODS) {
      int mark = method.indexOf('#');
      builder.allowBlockingCallsInside(method.substring(0, mark), method.substring(mark + 1));
    }
  }
}
