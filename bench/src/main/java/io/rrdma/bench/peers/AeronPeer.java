package io.rrdma.bench.peers;

import io.aeron.Aeron;
import io.aeron.Subscription;
import io.aeron.driver.Configuration;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.protocol.DataHeaderFlyweight;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.PolledClient;
import io.rrdma.bench.subject.PolledServer;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Wire;
import io.rrdma.bench.subject.Workload;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.BitUtil;
import org.agrona.LangUtil;
import org.agrona.concurrent.NoOpLock;
import org.jspecify.annotations.Nullable;

/**
 * Aeron over IPC or UDP. Drivers and conductors are invoked by the polling thread, since each
 * process has one core.
 *
 * @param pauseSpins how long the client's subscriber pauses once it has caught up
 */
public record AeronPeer(boolean udp, int pauseSpins) implements Subject {
  /** Anything from 100 to 2,000 does about as well, and much better than none. */
  public static final int BEST_PAUSE_SPINS = 500;

  /** Round trips are shortest with terms that stay in the cache. */
  private static final int TERM_BYTES = 1 << 20;

  /** Streams of large messages are twice as fast with this window, and slower with much more. */
  private static final int STREAM_TERM_BYTES = 8 << 20;

  /** A message that needs fragments anyway arrives sooner if the reader can start on the first. */
  private static final int FRAGMENT_BYTES = 16 << 10;

  /** A process stands still while another subject is measured. */
  private static final long PATIENCE_NS = TimeUnit.HOURS.toNanos(1);

  private static final int TO_SERVER = 1;
  private static final int TO_CLIENT = 2;

  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.LATENCY, Workload.LOAD, Workload.PIPELINE, Workload.STREAM);
  }

  @Override
  public List<String> jvmOptions() {
    return List.of("-Dagrona.disable.bounds.checks=true");
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    String channels = udp ? udpChannels() : "aeron:ipc aeron:ipc";
    try (MediaDriver driver = driver(place + "/server", job);
        Aeron aeron = connect(place + "/server", driver)) {
      String[] channel = channels.split(" ", 2);
      var server =
          new PolledServer(
              job, wire(job, aeron, driver, channel[1], TO_CLIENT, channel[0], TO_SERVER, 0));
      ready.accept(channels + " " + place);
      server.run(meter);
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    String[] parts = address.split(" ", 3);
    String directory = parts[2] + (udp ? "/client" : "/server");
    try (MediaDriver driver = udp ? driver(directory, job) : null;
        Aeron aeron = connect(directory, driver)) {
      new PolledClient(
              job,
              meter,
              wire(job, aeron, driver, parts[0], TO_SERVER, parts[1], TO_CLIENT, pauseSpins))
          .run();
    }
  }

  private Function<Wire.Receiver, Wire> wire(
      Job job,
      Aeron aeron,
      @Nullable MediaDriver driver,
      String out,
      int outStream,
      String in,
      int inStream,
      int pause) {
    Subscription subscription = aeron.addSubscription(in, inStream);
    var publication = aeron.addExclusivePublication(out, outStream);
    var conductor = aeron.conductorAgentInvoker();
    var driverAgent = driver == null ? null : driver.sharedAgentInvoker();
    Runnable duties =
        new Runnable() {
          private int calls;

          @Override
          public void run() {
            if (driverAgent != null) {
              driverAgent.invoke();
            }
            if (!udp || (calls++ & 255) == 0) {
              conductor.invoke();
            }
          }
        };
    return receiver ->
        new AeronWire(
            publication, subscription, receiver, job.size(), duties, udp ? 1 : 4096, pause);
  }

  private static MediaDriver driver(String directory, Job job) {
    boolean streams = job.workload() == Workload.STREAM;
    // A message may take an eighth of a term.
    int term =
        Math.max(
            streams ? STREAM_TERM_BYTES : TERM_BYTES,
            BitUtil.findNextPositivePowerOfTwo(8 * job.size()));
    int largestMtu = Configuration.MAX_UDP_PAYLOAD_LENGTH;
    boolean fitsFrame = job.size() <= largestMtu - DataHeaderFlyweight.HEADER_LENGTH;
    return MediaDriver.launch(
        new MediaDriver.Context()
            .aeronDirectoryName(directory)
            .threadingMode(ThreadingMode.INVOKER)
            .termBufferSparseFile(false)
            .performStorageChecks(false)
            .ipcTermBufferLength(term)
            .publicationTermBufferLength(term)
            .ipcMtuLength(streams || fitsFrame ? largestMtu : FRAGMENT_BYTES)
            .mtuLength(16384)
            .driverTimeoutMs(TimeUnit.NANOSECONDS.toMillis(PATIENCE_NS))
            .clientLivenessTimeoutNs(PATIENCE_NS)
            .publicationUnblockTimeoutNs(2 * PATIENCE_NS)
            .imageLivenessTimeoutNs(PATIENCE_NS)
            .publicationConnectionTimeoutNs(PATIENCE_NS));
  }

  private static Aeron connect(String directory, @Nullable MediaDriver driver) {
    return Aeron.connect(
        new Aeron.Context()
            .aeronDirectoryName(directory)
            .useConductorAgentInvoker(true)
            .clientLock(NoOpLock.INSTANCE)
            .driverAgentInvoker(driver == null ? null : driver.sharedAgentInvoker())
            .preTouchMappedMemory(true)
            .subscriberErrorHandler(LangUtil::rethrowUnchecked)
            .driverTimeoutMs(TimeUnit.NANOSECONDS.toMillis(PATIENCE_NS)));
  }

  private static String udpChannels() throws IOException {
    InetAddress loopback = InetAddress.ofLiteral("127.0.0.1");
    try (var first = new DatagramSocket(0, loopback);
        var second = new DatagramSocket(0, loopback)) {
      String prefix = "aeron:udp?endpoint=127.0.0.1:";
      return prefix + first.getLocalPort() + " " + prefix + second.getLocalPort();
    }
  }
}
