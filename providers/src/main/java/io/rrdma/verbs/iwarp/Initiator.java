package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;

/**
 * The end that connects. Resolving opens the TCP connection, because nothing else shows which of a
 * host's addresses leads to the listener.
 */
final class Initiator extends IwarpEndpoint {
  private static final String CHECK = "check that an iWARP server has that port, and see its log";

  Initiator(
      Host host,
      InetSocketAddress to,
      @Nullable InetAddress source,
      int typeOfService,
      Events events) {
    super(host, new Tcp(host.driver, Sockets.dial(to, source, typeOfService), to));
    observe(events);
    tcp.watch(SelectionKey.OP_CONNECT, this::onConnectable);
    if (tcp.channel.isConnected()) {
      onConnectable();
    }
  }

  @Override
  public void connect(Handshake own) {
    try {
      tcp.write(MpaFrame.Kind.REQUEST, Terms.request(own));
      tcp.watch(SelectionKey.OP_READ, () -> onInput(own));
    } catch (IOException e) {
      failHandshake(e, Reason.CONNECTION_LOST, CHECK);
    }
  }

  @Override
  public void accept(Handshake handshake) {
    throw new IllegalStateException("Only a request can be accepted");
  }

  @Override
  public void reject(byte[] privateData) {
    throw new IllegalStateException("Only a request can be rejected");
  }

  private void onConnectable() {
    try {
      if (tcp.channel.finishConnect()) {
        local = new Location.Socket(tcp.local());
        if (tcp.local().equals(tcp.remote)) {
          throw new ConnectException("The kernel connected the socket to itself");
        }
        tcp.watch(0);
        report(Events::onResolved);
      }
    } catch (IOException e) {
      fail(Sockets.dialFailure(tcp.remote, e));
    }
  }

  private void onInput(Handshake own) {
    try {
      MpaFrame reply = tcp.read(MpaFrame.Kind.REPLY);
      if (reply != null) {
        onReply(own, reply);
      }
    } catch (IwarpViolation e) {
      failHandshake(e, Reason.PROTOCOL_VIOLATION, CHECK);
    } catch (IOException e) {
      failHandshake(e, Reason.CONNECTION_LOST, CHECK);
    }
  }

  private void onReply(Handshake own, MpaFrame reply) {
    if (reply.has(MpaFrame.REJECTED)) {
      disconnect();
      finishWith(events -> events.onRejected(reply.privateData()));
    } else if (reply.has(MpaFrame.MARKERS)) {
      fail(
          new RdmaException(
              Reason.UNSUPPORTED,
              tcp + " needs MPA markers, which this engine does not send: turn them off there"));
    } else {
      Handshake agreed = Terms.agreed(own, reply);
      startStream(
          agreed,
          stream -> stream.initiate(reply, agreed.responderResources()),
          () -> report(events -> events.onEstablished(agreed)));
    }
  }
}
