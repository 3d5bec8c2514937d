package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;

/** The end that was asked, from the arrival of the MPA request on. */
final class Responder extends IwarpEndpoint {
  private static final String REMEDY = "the peer must connect again";

  private final MpaFrame request;
  private boolean answered;

  Responder(Host host, Tcp tcp, MpaFrame request) {
    super(host, tcp);
    this.request = request;
    tcp.watch(SelectionKey.OP_READ, this::onEarlyInput);
  }

  @Override
  public void connect(Handshake handshake) {
    throw new IllegalStateException("A request can only be accepted or rejected");
  }

  @Override
  public void accept(Handshake own) {
    answered = true;
    MpaFrame reply = Terms.reply(request, own);
    try {
      tcp.write(MpaFrame.Kind.REPLY, reply);
    } catch (IOException e) {
      failHandshake(e, Reason.CONNECTION_LOST, REMEDY);
      return;
    }
    startStream(own, stream -> stream.respond(reply), () -> reportAccepted(own));
  }

  @Override
  public void reject(byte[] privateData) {
    answered = true;
    try {
      tcp.write(MpaFrame.Kind.REPLY, Terms.rejection(request, privateData));
    } catch (IOException _) {
      // The peer has gone, and needs no answer.
    }
    disconnect();
  }

  @Override
  public void passTo(Connector.Binding share, Handshake asked) {
    forget();
    ((IwarpBinding) share).offer(tcp, request);
  }

  @Override
  public void close() {
    if (!answered) {
      reject(new byte[0]);
    }
    super.close();
  }

  private void onEarlyInput() {
    try {
      int count = tcp.channel.read(ByteBuffer.allocate(1));
      if (count < 0) {
        throw new EOFException("it closed the connection");
      } else if (count > 0) {
        failHandshake(
            new IOException("it sent data before the MPA reply"),
            Reason.PROTOCOL_VIOLATION,
            REMEDY);
      }
    } catch (IOException e) {
      failHandshake(e, Reason.CONNECTION_LOST, REMEDY);
    }
  }
}
