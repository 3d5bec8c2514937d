package io.rrdma.testing;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32C;

/**
 * Relays one iwarp connection on the loopback and records it. A test may change the client's hello
 * and sends, which get a right CRC again, so that only TLS can notice.
 */
public final class Wiretap implements AutoCloseable {
  private static final int MPA_HEADER_BYTES = 20;
  private static final int DDP_HEADER_BYTES = 18;

  public volatile UnaryOperator<byte[]> onHello = hello -> hello;
  public volatile UnaryOperator<byte[]> onSend = send -> send;

  private interface Job {
    void run() throws IOException;
  }

  private final ServerSocket entrance = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final ByteArrayOutputStream recording = new ByteArrayOutputStream();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();

  public Wiretap(int port) throws IOException {
    start(
        () -> {
          sockets.add(entrance.accept());
          sockets.add(new Socket(InetAddress.getLoopbackAddress(), port));
          start(() -> relay(sockets.getLast(), sockets.getFirst(), false));
          relay(sockets.getFirst(), sockets.getLast(), true);
        });
  }

  public String address() {
    return "iwarp://127.0.0.1:" + entrance.getLocalPort();
  }

  /** Both directions so far, a character for each byte. */
  public String recording() {
    return recording.toString(ISO_8859_1);
  }

  /** Drops the connection, as a network may. */
  public void cut() {
    for (Socket socket : sockets) {
      try {
        socket.close();
      } catch (IOException e) {
        throw new AssertionError(e);
      }
    }
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    cut();
    Await.until("the relay has ended", () -> threads.stream().noneMatch(Thread::isAlive));
  }

  private void relay(Socket from, Socket to, boolean ofClient) throws IOException {
    to.setTcpNoDelay(true);
    DataInputStream in = new DataInputStream(from.getInputStream());
    byte[] header = read(in, MPA_HEADER_BYTES);
    byte[] hello = read(in, ByteBuffer.wrap(header).getShort(MPA_HEADER_BYTES - Short.BYTES));
    pass(to, header);
    pass(to, ofClient ? onHello.apply(hello) : hello);
    while (true) {
      int length = in.readUnsignedShort();
      byte[] unit = Arrays.copyOf(read(in, padded(length) - Short.BYTES + Integer.BYTES), length);
      if (ofClient && length > DDP_HEADER_BYTES) {
        byte[] send = onSend.apply(Arrays.copyOfRange(unit, DDP_HEADER_BYTES, length));
        unit = Arrays.copyOf(unit, DDP_HEADER_BYTES + send.length);
        System.arraycopy(send, 0, unit, DDP_HEADER_BYTES, send.length);
      }
      ByteBuffer framed = ByteBuffer.allocate(padded(unit.length) + Integer.BYTES);
      framed.putShort((short) unit.length).put(unit);
      CRC32C crc = new CRC32C();
      crc.update(framed.array(), 0, padded(unit.length));
      pass(
          to,
          framed.order(LITTLE_ENDIAN).putInt(padded(unit.length), (int) crc.getValue()).array());
    }
  }

  private static int padded(int length) {
    return (Short.BYTES + length + 3) & ~3;
  }

  private static byte[] read(DataInputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }

  private void pass(Socket to, byte[] bytes) throws IOException {
    recording.writeBytes(bytes);
    to.getOutputStream().write(bytes);
  }

  private void start(Job job) {
    Runnable untilClosed =
        () -> {
          try {
            job.run();
          } catch (IOException closed) {
            cut();
          }
        };
    threads.add(Thread.ofPlatform().daemon().name("wiretap").start(untilClosed));
  }
}
