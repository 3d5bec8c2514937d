package io.rrdma.bench.peers;

import io.rrdma.bench.subject.Job;
import io.rrdma.bench.subject.Meter;
import io.rrdma.bench.subject.Payload;
import io.rrdma.bench.subject.PolledClient;
import io.rrdma.bench.subject.PolledServer;
import io.rrdma.bench.subject.Subject;
import io.rrdma.bench.subject.Wire;
import io.rrdma.bench.subject.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Bare non-blocking sockets, busy-polled, with no framing: the limit for anything over TCP. */
public final class TcpPeer implements Subject {
  private static final int BUFFER_BYTES = 64 << 10;

  /** A stream of 64 KiB messages is half as fast again if sixteen of them share a write. */
  private static final int STREAM_BUFFER_BYTES = 1 << 20;

  @Override
  public Set<Workload> workloads() {
    return EnumSet.of(Workload.LATENCY, Workload.LOAD, Workload.PIPELINE, Workload.STREAM);
  }

  @Override
  public void serve(Job job, String place, Consumer<String> ready, Meter meter) throws IOException {
    try (ServerSocketChannel listener = ServerSocketChannel.open().bind(loopback(0))) {
      ready.accept(String.valueOf(listener.socket().getLocalPort()));
      try (SocketChannel channel = tuned(listener.accept())) {
        new PolledServer(job, receiver -> new TcpWire(channel, receiver, job)).run(meter);
      }
    }
  }

  @Override
  public void drive(Job job, String address, Meter meter) throws IOException {
    try (SocketChannel channel = tuned(SocketChannel.open(loopback(Integer.parseInt(address))))) {
      new PolledClient(job, meter, receiver -> new TcpWire(channel, receiver, job)).run();
    }
  }

  static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  private static SocketChannel tuned(SocketChannel channel) throws IOException {
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    return channel;
  }

  /** What is sent during a turn goes out in one write. Only the kernel copies a new message. */
  private static final class TcpWire implements Wire {
    private final SocketChannel channel;
    private final Receiver receiver;
    private final Payload payload;
    private final int size;
    private final ByteBuffer in;
    private final ByteBuffer out;
    private final UnsafeBuffer inView;
    private final UnsafeBuffer outView;
    private int written;

    TcpWire(SocketChannel channel, Receiver receiver, Job job) {
      this.channel = channel;
      this.receiver = receiver;
      this.size = job.size();
      this.payload = new Payload(size);
      int capacity =
          Math.max(
                  1,
                  (job.workload() == Workload.STREAM ? STREAM_BUFFER_BYTES : BUFFER_BYTES) / size)
              * size;
      in = ByteBuffer.allocateDirect(capacity);
      out = ByteBuffer.allocateDirect(capacity);
      inView = new UnsafeBuffer(in);
      outView = new UnsafeBuffer(out);
      for (int offset = 0; offset < capacity; offset += size) {
        payload.write(outView, offset, 0);
      }
    }

    @Override
    public boolean send(long number) {
      if (out.remaining() < size) {
        return false;
      }
      payload.stamp(outView, out.position(), number);
      out.position(out.position() + size);
      return true;
    }

    @Override
    public boolean echo(DirectBuffer buffer, int offset, int length) {
      if (out.remaining() < length) {
        return false;
      }
      outView.putBytes(out.position(), buffer, offset, length);
      out.position(out.position() + length);
      return true;
    }

    @Override
    public void poll() {
      try {
        flush();
        if (channel.read(in) > 0 && in.position() >= size) {
          int whole = in.position() / size * size;
          for (int offset = 0; offset < whole; offset += size) {
            receiver.onMessage(inView, offset, size);
          }
          flush();
          in.flip().position(whole).compact();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void flush() throws IOException {
      int end = out.position();
      if (end > 0) {
        written += channel.write(out.limit(end).position(written));
        out.clear();
        if (written == end) {
          written = 0;
        } else {
          out.position(end);
        }
      }
    }
  }
}
