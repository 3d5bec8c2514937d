package io.rrdma.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** A calling port of shm layout 1. It spells out every number, and shares none with the product. */
final class FirstLayoutPeer implements AutoCloseable {
  private static final long LANE_BYTES = 286_720;
  private static final long ASLEEP = 128;
  private static final long RING = 4096;
  private static final int FIRST_STAMP = 0xffff_fff0;
  private static final VarHandle INT = JAVA_INT.varHandle();

  private final FileChannel lock;
  private final SocketChannel socket;
  private final MemorySegment out;
  private final MemorySegment in;
  private int written;
  private int read;

  FirstLayoutPeer(Path directory, String name) throws IOException {
    Path own = Files.createDirectory(directory.resolve("p-0000000000000abc"));
    lock = FileChannel.open(own.resolve("lock"), CREATE_NEW, WRITE);
    lock.lock();
    try (FileChannel file = FileChannel.open(own.resolve("rings-2"), CREATE_NEW, READ, WRITE)) {
      MemorySegment rings =
          file.map(FileChannel.MapMode.READ_WRITE, 0, 2 * LANE_BYTES, Arena.ofAuto());
      out = rings.asSlice(0, LANE_BYTES);
      in = rings.asSlice(LANE_BYTES);
    }
    INT.setVolatile(in, ASLEEP, 1);
    try (Stream<Path> claims = Files.list(directory.resolve("name-" + name))) {
      String[] port = claims.findFirst().orElseThrow().getFileName().toString().split("-", 2);
      socket =
          SocketChannel.open(
              UnixDomainSocketAddress.of(directory.resolve("p-" + port[0], "s" + port[1])));
    }
    ByteBuffer greeting = ByteBuffer.allocate(28).put("rrdmashm".getBytes(US_ASCII));
    socket.write(greeting.putInt(1).putInt(1).putLong(0xabc).putInt(2).flip());
  }

  /** Writes a record that is given without its stamp and the unused bytes before its payload. */
  void write(byte[] record) throws IOException {
    long at = place(written);
    int length = record[2];
    int payload = record[0] == 7 ? 16 : 64;
    MemorySegment.copy(record, 0, out, JAVA_BYTE, at + 4, record.length - length);
    MemorySegment.copy(record, record.length - length, out, JAVA_BYTE, at + payload, length);
    int stamp = FIRST_STAMP + written;
    written += 2 * Math.ceilDiv(payload + length, 128);
    out.set(JAVA_INT, place(written), ~(FIRST_STAMP + written));
    INT.setVolatile(out, at, stamp);
    if ((int) INT.getAndSet(out, ASLEEP, 0) != 0) {
      socket.write(ByteBuffer.wrap(new byte[] {'w'}));
    }
  }

  /** Sleeps until there is a record, and returns the bytes of it that have a meaning. */
  byte[] read() throws IOException {
    long at = place(read);
    ByteBuffer signal = ByteBuffer.allocate(1);
    while ((int) INT.getVolatile(in, at) != FIRST_STAMP + read) {
      assertEquals(1, socket.read(signal.clear()));
      assertEquals('w', signal.get(0));
      INT.setVolatile(in, ASLEEP, 1);
    }
    int type = in.get(JAVA_BYTE, at + 4);
    int length = in.get(JAVA_BYTE, at + 6);
    int payload = type == 7 ? 16 : 64;
    ByteBuffer record = ByteBuffer.allocate(256).put(bytes(at + 4, 12));
    if (type == 5) {
      record.put(bytes(at + 16, 4)).put(bytes(at + 24, 8));
    } else if (type == 6) {
      record.put(bytes(at + 36, 12));
    }
    record.put(bytes(at + payload, length));
    read += 2 * Math.ceilDiv(payload + length, 128);
    return Arrays.copyOf(record.array(), record.position());
  }

  void awaitAllTaken() {
    Await.until(
        "the reader's position is past the last record",
        () -> (long) JAVA_LONG.varHandle().getVolatile(out, 0L) == 64L * written);
  }

  @Override
  public void close() throws IOException {
    socket.close();
    lock.close();
  }

  private static long place(int lines) {
    return RING + 64L * ((FIRST_STAMP + lines) & 4095);
  }

  private byte[] bytes(long at, int length) {
    return in.asSlice(at, length).toArray(JAVA_BYTE);
  }
}
