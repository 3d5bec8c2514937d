package io.rrdma.netty.reactor;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;

/** A name server for one question. By UDP it says to ask by TCP, where it answers 127.0.0.1. */
final class TruncatingDns implements AutoCloseable {
  private static final int FLAGS = 2;
  private static final int ANSWERS = 6;
  private static final short REPLY = (short) 0x8180;
  private static final short TRUNCATED_REPLY = (short) 0x8380;

  /** The question's name, type A, class IN, 60 seconds, and four bytes. */
  private static final byte[] RECORD = HexFormat.of().parseHex("c00c000100010000003c00047f000001");

  final CompletableFuture<Void> answered = new CompletableFuture<>();
  private final ServerSocket stream = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final DatagramSocket datagrams = new DatagramSocket(stream.getLocalSocketAddress());

  TruncatingDns() throws IOException {
    Thread.ofPlatform().daemon().start(this::serve);
  }

  InetSocketAddress address() {
    return (InetSocketAddress) stream.getLocalSocketAddress();
  }

  @Override
  public void close() throws IOException {
    datagrams.close();
    stream.close();
  }

  private void serve() {
    try {
      DatagramPacket packet = new DatagramPacket(new byte[512], 512);
      datagrams.receive(packet);
      ByteBuffer.wrap(packet.getData()).putShort(FLAGS, TRUNCATED_REPLY);
      datagrams.send(packet);
      try (Socket socket = stream.accept()) {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        byte[] question = in.readNBytes(in.readUnsignedShort());
        ByteBuffer.wrap(question).putShort(FLAGS, REPLY).putShort(ANSWERS, (short) 1);
        int length = question.length + RECORD.length;
        ByteBuffer reply = ByteBuffer.allocate(2 + length).putShort((short) length);
        socket.getOutputStream().write(reply.put(question).put(RECORD).array());
      }
      answered.complete(null);
    } catch (IOException e) {
      answered.completeExceptionally(e);
    }
  }
}
