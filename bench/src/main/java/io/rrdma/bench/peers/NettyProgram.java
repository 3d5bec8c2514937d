package io.rrdma.bench.peers;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Workload;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** An echo and a stream in plain Netty, with its default allocators, on any of the channels. */
public record NettyProgram(NettyChannels channels) implements Subject {
  /** Sixteen messages of 64 KiB share a flush, which is what suits a socket. */
  private static final WriteBufferWaterMark MARKS = new WriteBufferWaterMark(512 << 10, 1 << 20);

  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.LATENCY, Workload.STREAM);
  }

  @Override
  public List<String> jvmOptions() {
    return EventLoops.JVM_OPTIONS;
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) {
    Channel listener =
        new ServerBootstrap()
            .group(channels.newLoop(true))
            .channel(channels.serverType())
            .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, MARKS)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    boolean streams = job.workload() == Workload.STREAM;
                    channel.pipeline().addLast(streams ? new Source(job, meter) : new Echo(meter));
                  }
                })
            .bind(channels.toListenOn(place))
            .syncUninterruptibly()
            .channel();
    ready.accept(channels.announce(place, listener.localAddress()));
    meter.awaitStop();
  }

  @Override
  public void drive(Job job, String address, Meter meter) {
    var _ =
        new Bootstrap()
            .group(channels.newLoop(true))
            .channel(channels.clientType())
            .handler(new Client(job, meter))
            .connect(channels.toConnectTo(address))
            .syncUninterruptibly();
    meter.awaitStop();
  }

  private abstract static class End extends ChannelInboundHandlerAdapter {
    final Meter meter;

    End(Meter meter) {
      this.meter = meter;
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      meter.fail(cause);
    }

    static void write(ChannelHandlerContext context, Object bytes) {
      var _ = context.write(bytes, context.voidPromise());
    }
  }

  private static final class Echo extends End {
    Echo(Meter meter) {
      super(meter);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      write(context, bytes);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      context.flush();
    }
  }

  private static final class Source extends End {
    private final UnframedMessages messages;

    Source(Job job, Meter meter) {
      super(meter);
      messages = new UnframedMessages(job.size());
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      channelWritabilityChanged(context);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (context.channel().isWritable()) {
        while (context.channel().isWritable()) {
          write(context, messages.next());
        }
        context.flush();
      }
    }
  }

  private static final class Client extends End {
    private final UnframedMessages messages;
    private final boolean asks;
    private long startNs;

    Client(Job job, Meter meter) {
      super(meter);
      messages = new UnframedMessages(job.size());
      asks = job.workload() == Workload.LATENCY;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      if (asks) {
        ask(context);
      }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
      ByteBuf bytes = (ByteBuf) read;
      int whole = messages.check(bytes);
      bytes.release();
      for (int i = 0; i < whole; i++) {
        if (asks) {
          meter.countSince(startNs);
          ask(context);
        } else {
          meter.count();
        }
      }
    }

    private void ask(ChannelHandlerContext context) {
      startNs = System.nanoTime();
      write(context, messages.next());
      context.flush();
    }
  }
}
