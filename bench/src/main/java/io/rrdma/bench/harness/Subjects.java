package io.rrdma.bench.harness;

import io.netty.handler.ssl.SslProvider;
import io.rrdma.bench.parts.NativeSubject;
import io.rrdma.bench.peers.AeronPeer;
import io.rrdma.bench.peers.FlagPeer;
import io.rrdma.bench.peers.GrpcPeer;
import io.rrdma.bench.peers.MemcpyPeer;
import io.rrdma.bench.peers.NettyChannels;
import io.rrdma.bench.peers.NettyProgram;
import io.rrdma.bench.peers.RSocketOverRdma;
import io.rrdma.bench.peers.RSocketPeer;
import io.rrdma.bench.peers.TcpPeer;
import io.rrdma.bench.pipe.PipeSubject;
import io.rrdma.bench.ratis.RatisSubject;
import io.rrdma.bench.rrdma.EmbeddedSubject;
import io.rrdma.bench.rrdma.FluxSubject;
import io.rrdma.bench.spark.SparkSubject;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Subject;
import io.rrdma.cli.console.CommandFailure;
import java.time.Duration;
import java.util.Locale;

/** Every subject by its name. */
public final class Subjects {
  public static final String PEERS =
      "aeron-ipc, aeron-ipc-pausing, aeron-udp, rsocket, rsocket-sleeping, rsocket-no-polling, rsocket-tls, rsocket-tls-jdk, grpc, grpc-no-polling, grpc-tls, epoll, epoll-polling, tcp, flag, memcpy";

  private Subjects() {}

  /** Finds the job's subject, and refuses a workload that it cannot do. */
  public static Subject of(Job job) {
    Subject subject =
        switch (job.subject()) {
          case "embedded" -> new EmbeddedSubject();
          case "flux" -> new FluxSubject(false);
          case "flux-tls" -> new FluxSubject(true);
          case "ffm" -> new NativeSubject(false);
          case "c" -> new NativeSubject(true);
          case "aeron-ipc" -> new AeronPeer(false, 0);
          case "aeron-ipc-pausing" -> new AeronPeer(false, AeronPeer.BEST_PAUSE_SPINS);
          case "aeron-udp" -> new AeronPeer(true, 0);
          case "rsocket" -> new RSocketPeer(true, true, null);
          case "rsocket-sleeping" -> new RSocketPeer(true, false, null);
          case "rsocket-no-polling" -> new RSocketPeer(false, false, null);
          case "rsocket-tls" -> new RSocketPeer(true, true, SslProvider.OPENSSL);
          case "rsocket-tls-jdk" -> new RSocketPeer(true, true, SslProvider.JDK);
          case "rsocket-over" -> new RSocketOverRdma();
          case "ratis-shm" -> new RatisSubject(false);
          case "ratis-grpc" -> new RatisSubject(true);
          case "spark", "spark-stock" -> new SparkSubject();
          case "pipe-0ms" -> new PipeSubject(Duration.ZERO);
          case "pipe-10ms" -> new PipeSubject(Duration.ofMillis(10));
          case "grpc" -> new GrpcPeer(NettyChannels.EPOLL_POLLING, false);
          case "grpc-no-polling" -> new GrpcPeer(NettyChannels.EPOLL, false);
          case "grpc-over" -> new GrpcPeer(NettyChannels.OURS, false);
          case "grpc-tls" -> new GrpcPeer(NettyChannels.EPOLL_POLLING, true);
          case "netty" -> new NettyProgram(NettyChannels.OURS);
          case "epoll" -> new NettyProgram(NettyChannels.EPOLL);
          case "epoll-polling" -> new NettyProgram(NettyChannels.EPOLL_POLLING);
          case "tcp" -> new TcpPeer();
          case "flag" -> new FlagPeer();
          case "memcpy" -> new MemcpyPeer();
          default ->
              throw CommandFailure.usage(
                  "There is no peer '" + job.subject() + "': choose from " + PEERS);
        };
    if (!subject.workloads().contains(job.workload())) {
      String message =
          "'%s' cannot do %s: it does %s"
              .formatted(job.subject(), job.workload(), subject.workloads());
      throw CommandFailure.usage(message.toLowerCase(Locale.ROOT));
    }
    return subject;
  }
}
