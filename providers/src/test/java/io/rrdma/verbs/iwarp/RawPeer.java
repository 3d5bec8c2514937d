package io.rrdma.verbs.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.iwarp.wire.Frames;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.iwarp.wire.Transcript;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A peer that is not ours: a blocking socket that says exactly what a test tells it to. */
final class RawPeer implements AutoCloseable {
  /** What siw asks: revision 2, no CRC, no peer-to-peer mode. */
  static final MpaFrame AS_SIW = new MpaFrame(MpaFrame.ENHANCED, 2, 0, 2, 2, new byte[0]);

  final Frames frames = new Frames();
  final Socket socket;

  private final DataInputStream in;

  RawPeer(InetSocketAddress address) throws IOException {
    this(new Socket(address.getAddress(), address.getPort()));
  }

  RawPeer(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) Await.PATIENCE.toMillis());
    in = new DataInputStream(socket.getInputStream());
  }

  MpaFrame ask(MpaFrame request) throws IOException {
    write(request.encode(MpaFrame.Kind.REQUEST).array());
    return read(MpaFrame.Kind.REPLY);
  }

  MpaFrame read(MpaFrame.Kind kind) throws IOException {
    byte[] frame = new byte[MpaFrame.MAX_BYTES];
    in.readFully(frame, 0, MpaFrame.HEADER_BYTES);
    in.readFully(frame, MpaFrame.HEADER_BYTES, ByteBuffer.wrap(frame).getChar(18));
    return MpaFrame.decode(kind, ByteBuffer.wrap(frame));
  }

  /** Writes all parts in one call. */
  void write(byte[]... parts) throws IOException {
    ByteBuffer all = ByteBuffer.allocate(Arrays.stream(parts).mapToInt(part -> part.length).sum());
    Arrays.stream(parts).forEach(all::put);
    socket.getOutputStream().write(all.array());
  }

  byte[] readFpdu() throws IOException {
    char length = in.readChar();
    byte[] fpdu = new byte[((length + 5) & -4) + 4];
    ByteBuffer.wrap(fpdu).putChar(length);
    in.readFully(fpdu, 2, fpdu.length - 2);
    return fpdu;
  }

  /** What the other end sends until it closes. */
  List<String> hearOut() throws IOException {
    return Transcript.of(in.readAllBytes());
  }

  void assertDropped() throws IOException {
    try {
      assertEquals(-1, in.read());
    } catch (SocketException _) {
      // A reset, because what it had sent was not all read.
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
