package io.rrdma.bench.pipe;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Passes TCP connections from a loopback port to a server, and holds every byte for a time in each
 * direction. It holds as much as it is given, so only the two ends' own windows limit the rate.
 */
final class DelayRelay implements AutoCloseable {
  private static final int PIECE_BYTES = 128 << 10;

  /** What one read gave. An empty one is the end of the stream. */
  private record Piece(ByteBuffer bytes, long dueNs) {}

  private final ServerSocketChannel listener;
  private final InetSocketAddress server;
  private final long delayNs;
  private final Consumer<Throwable> onFailure;
  private final Deque<ByteBuffer> spare = new ConcurrentLinkedDeque<>();

  DelayRelay(InetSocketAddress server, Duration eachWay, Consumer<Throwable> onFailure)
      throws IOException {
    this.server = server;
    this.delayNs = eachWay.toNanos();
    this.onFailure = onFailure;
    this.listener =
        ServerSocketChannel.open()
            .bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
    start(this::accept);
  }

  InetSocketAddress address() {
    return new InetSocketAddress(
        listener.socket().getInetAddress(), listener.socket().getLocalPort());
  }

  /** Takes no more connections. Those that are open end with their two ends. */
  @Override
  public void close() throws IOException {
    listener.close();
  }

  private void accept() {
    try {
      while (true) {
        SocketChannel near = listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
        SocketChannel far =
            SocketChannel.open(server).setOption(StandardSocketOptions.TCP_NODELAY, true);
        start(() -> relay(near, far));
      }
    } catch (IOException e) {
      if (listener.isOpen()) {
        onFailure.accept(e);
      }
    }
  }

  private void relay(SocketChannel near, SocketChannel far) {
    try (near;
        far) {
      Thread out = forward(near, far);
      forward(far, near).join();
      out.join();
    } catch (IOException | InterruptedException e) {
      onFailure.accept(e);
    }
  }

  /** Returns the thread that ends when this direction has. */
  private Thread forward(SocketChannel from, SocketChannel to) {
    BlockingQueue<Piece> held = new LinkedBlockingQueue<>();
    start(() -> take(from, held));
    return start(() -> deliver(held, to));
  }

  private void take(SocketChannel from, BlockingQueue<Piece> held) {
    for (boolean more = true; more; ) {
      ByteBuffer used = spare.poll();
      ByteBuffer bytes = used == null ? ByteBuffer.allocateDirect(PIECE_BYTES) : used.clear();
      try {
        more = from.read(bytes) > 0;
      } catch (IOException _) {
        more = false; // A reset is passed on as an end.
      }
      held.add(new Piece(bytes.flip(), System.nanoTime() + delayNs));
    }
  }

  private void deliver(BlockingQueue<Piece> held, SocketChannel to) {
    try {
      for (boolean more = true; more; ) {
        Piece piece = held.take();
        for (long leftNs; (leftNs = piece.dueNs() - System.nanoTime()) > 0; ) {
          LockSupport.parkNanos(leftNs);
        }
        more = piece.bytes().hasRemaining();
        while (piece.bytes().hasRemaining()) {
          to.write(piece.bytes());
        }
        spare.push(piece.bytes());
      }
      to.shutdownOutput();
    } catch (IOException | InterruptedException _) {
      // That end has gone, which the other direction tells its peer.
    }
  }

  private Thread start(Runnable work) {
    return Thread.ofPlatform()
        .daemon()
        .name("relay")
        .uncaughtExceptionHandler((_, failure) -> onFailure.accept(failure))
        .start(work);
  }
}
