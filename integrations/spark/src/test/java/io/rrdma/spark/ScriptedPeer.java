package io.rrdma.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.rrdma.spark.wire.Membership;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.testing.Await;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.agrona.DirectBuffer;

/** Either end of one connection, which sends what a test says. */
final class ScriptedPeer implements ConnectionHandler, AutoCloseable {
  final Transport transport = Transport.builder().build();
  final CompletableFuture<Connection> connection = new CompletableFuture<>();
  final BlockingQueue<ByteBuf> messages = new LinkedBlockingQueue<>();
  private final CompletableFuture<RdmaException> end = new CompletableFuture<>();
  private Postbox postbox;

  static ByteBuf typed(int type) {
    return Unpooled.buffer().writeByte(type);
  }

  void proveAsClient() throws Exception {
    byte[] theirs = ByteBufUtil.getBytes(next(ShuffleWire.CHALLENGE).skipBytes(1));
    byte[] ours = Membership.nonce();
    byte[] proof = TestCluster.APP.proof(ShuffleWire.HELLO, theirs, ours, TestCluster.SERVER);
    send(typed(ShuffleWire.HELLO).writeBytes(ours).writeBytes(proof));
    next(ShuffleWire.WELCOME);
  }

  /** With the type {@code HELLO}, it returns the client's own proof. */
  void proveAsServer(int proofType) throws Exception {
    byte[] ours = Membership.nonce();
    send(typed(ShuffleWire.CHALLENGE).writeByte(ShuffleWire.VERSION).writeBytes(ours));
    byte[] theirs = ByteBufUtil.getBytes(next(ShuffleWire.HELLO), 1, Membership.BYTES);
    byte[] proof = TestCluster.APP.proof(proofType, ours, theirs, TestCluster.SERVER);
    send(typed(ShuffleWire.WELCOME).writeBytes(proof));
  }

  void send(ByteBuf message) throws Exception {
    connection.get(Await.PATIENCE.toSeconds(), SECONDS).execute(() -> postbox.post(message));
  }

  ByteBuf next(int type) throws InterruptedException {
    ByteBuf message = messages.poll(Await.PATIENCE.toSeconds(), SECONDS);
    assertNotNull(message, "No message came");
    assertEquals(type, message.readByte());
    return message;
  }

  RdmaException end() throws Exception {
    return end.get(Await.PATIENCE.toSeconds(), SECONDS);
  }

  @Override
  public void onConnected(Connection established) {
    postbox = new Postbox(established);
    connection.complete(established);
  }

  @Override
  public void onMessage(Connection from, int stream, DirectBuffer buffer, int offset, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(offset, bytes);
    messages.add(Unpooled.wrappedBuffer(bytes));
  }

  @Override
  public void onWritable(Connection writable) {
    postbox.drain();
  }

  @Override
  public void onClosed(Connection closed, RdmaException cause) {
    end.complete(cause);
  }

  @Override
  public void close() {
    transport.close();
  }
}
