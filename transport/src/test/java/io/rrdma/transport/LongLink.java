package io.rrdma.transport;

import io.rrdma.testing.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** Relays one TCP connection on the loopback, and holds its bytes back as a distance would. */
final class LongLink implements AutoCloseable {
  private static final long ONE_WAY_NS = 10_000_000;

  @SuppressWarnings("ArrayRecordComponent")
  private record Chunk(byte[] bytes, long dueNs) {}

  private interface Job {
    void run() throws IOException, InterruptedException;
  }

  private final ServerSocket entrance = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();

  LongLink(Listener target) throws IOException {
    start(
        () -> {
          sockets.add(entrance.accept());
          sockets.add(new Socket(InetAddress.getLoopbackAddress(), target.address().port()));
          relay(sockets.getFirst(), sockets.getLast());
          relay(sockets.getLast(), sockets.getFirst());
        });
  }

  String address() {
    return "iwarp://127.0.0.1:" + entrance.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.forEach(Thread::interrupt);
    Await.until("the relay has ended", () -> threads.stream().noneMatch(Thread::isAlive));
  }

  private void relay(Socket from, Socket to) throws IOException {
    to.setTcpNoDelay(true);
    BlockingQueue<Chunk> underWay = new LinkedBlockingQueue<>();
    start(
        () -> {
          byte[] buffer = new byte[256 << 10];
          for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
            underWay.add(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + ONE_WAY_NS));
          }
        });
    start(
        () -> {
          while (true) {
            Chunk chunk = underWay.take();
            Thread.sleep(Duration.ofNanos(chunk.dueNs - System.nanoTime()));
            to.getOutputStream().write(chunk.bytes);
          }
        });
  }

  private void start(Job job) {
    Runnable untilClosed =
        () -> {
          try {
            job.run();
          } catch (IOException | InterruptedException closed) {
            // The ends of the connection tell the test, if that was too early.
          }
        };
    threads.add(Thread.ofPlatform().daemon().name("long-link").start(untilClosed));
  }
}
