package io.rrdma.cli.pingpong;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rrdma.cli.console.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The TCP connections over which the ends exchange cards. */
final class Meeting implements AutoCloseable {
  private static final int CONNECT_TIMEOUT_MS = 10_000;

  private final Options options;
  private final List<Socket> peers = new ArrayList<>();
  private @Nullable ServerSocket listener;

  Meeting(Options options) {
    if (options.tcpPort < 0 || options.tcpPort > 0xffff) {
      throw CommandFailure.usage("--port must be from 0 to 65535");
    }
    this.options = options;
  }

  /** Connects to the server, or waits for the next client. Peers are numbered from 0. */
  void meet() throws IOException {
    peers.add(options.host == null ? listener().accept() : connect(options.host.strip()));
  }

  /** In one piece, since rdma-core's programs read each item with one call. */
  void write(int peer, String text) throws IOException {
    peers.get(peer).getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  String read(int peer, int length) throws IOException {
    byte[] bytes = peers.get(peer).getInputStream().readNBytes(length);
    if (bytes.length < length) {
      throw new CommandFailure("The peer hung up: check that it is the same kind of pingpong");
    }
    return new String(bytes, ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    for (Socket peer : peers) {
      peer.close();
    }
    if (listener != null) {
      listener.close();
    }
  }

  private ServerSocket listener() {
    if (listener == null) {
      try {
        InetAddress bind =
            options.bind == null ? null : InetAddress.getByName(options.bind.strip());
        listener = new ServerSocket(options.tcpPort, 0, bind);
      } catch (IOException e) {
        throw new CommandFailure(
            "Cannot listen on TCP port %d: %s. Check --port and --bind"
                .formatted(options.tcpPort, e.getMessage()),
            e);
      }
      options.progress("listening on port " + listener.getLocalPort());
    }
    return listener;
  }

  private Socket connect(String host) throws IOException {
    Socket socket = new Socket();
    try {
      socket.connect(new InetSocketAddress(host, options.tcpPort), CONNECT_TIMEOUT_MS);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw new CommandFailure(
          "Cannot reach TCP port %d of %s (%s): check the name, and start the server first"
              .formatted(options.tcpPort, host, e.getMessage()),
          e);
    }
  }
}
