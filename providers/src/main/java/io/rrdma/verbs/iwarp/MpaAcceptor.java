package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Timer;
import io.rrdma.verbs.engine.Shares;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;

/** A listening socket, and the connections on it whose MPA request has not come yet. */
final class MpaAcceptor {
  /**
   * What peers that say nothing may cost.
   *
   * @param waiting how many may wait at once; further ones stay in the kernel's backlog
   * @param patience how long one may wait
   * @param patienceWhenFull how long the oldest may keep a newcomer out
   */
  record Limits(int waiting, Duration patience, Duration patienceWhenFull) {
    static final Limits DEFAULTS = new Limits(1024, Duration.ofSeconds(10), Duration.ofSeconds(3));
  }

  private static final int ACCEPTS_PER_TURN = 16;
  private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

  final InetSocketAddress address;

  final Shares<IwarpBinding> shares = new Shares<>();

  private final Host host;
  private final int typeOfService;
  private final Limits limits;
  private final ServerSocketChannel channel;
  private final SelectionKey key;
  private final Timer review;
  private final SequencedMap<Tcp, Long> waitingSinceNs = new LinkedHashMap<>();

  MpaAcceptor(Host host, InetSocketAddress asked, int typeOfService, Limits limits) {
    this.typeOfService = typeOfService;
    this.host = host;
    this.limits = limits;
    channel = Sockets.listen(asked);
    address = new InetSocketAddress(asked.getAddress(), channel.socket().getLocalPort());
    review = host.driver.timer(this::review);
    try {
      key = host.driver.register(channel, SelectionKey.OP_ACCEPT, this::accept);
    } catch (ClosedChannelException e) {
      throw new UncheckedIOException(e);
    }
  }

  void close() {
    review.cancel();
    waitingSinceNs.keySet().forEach(Tcp::close);
    waitingSinceNs.clear();
    Sockets.close(channel);
    host.driver.releaseClosedChannels();
  }

  private void accept() {
    try {
      for (int i = 0; i < ACCEPTS_PER_TURN && !isFull(); i++) {
        SocketChannel accepted = channel.accept();
        if (accepted == null) {
          break;
        }
        admit(accepted);
      }
      review();
    } catch (IOException e) {
      host.errors.report("Cannot accept an iWARP connection, check `ulimit -n`", e.toString());
      key.interestOps(0);
      review.set(RETRY_NS);
    }
  }

  private void admit(SocketChannel accepted) {
    try {
      Sockets.configure(accepted, typeOfService);
      Tcp tcp = new Tcp(host.driver, accepted, (InetSocketAddress) accepted.getRemoteAddress());
      waitingSinceNs.put(tcp, System.nanoTime());
      tcp.watch(SelectionKey.OP_READ, () -> onInput(tcp));
    } catch (IOException _) {
      Sockets.close(accepted); // The peer has gone already.
    }
  }

  private void onInput(Tcp tcp) {
    hear(tcp);
    review();
  }

  private void hear(Tcp tcp) {
    try {
      MpaFrame request = tcp.read(MpaFrame.Kind.REQUEST);
      if (request == null) {
        return;
      }
      if (request.has(MpaFrame.MARKERS)) {
        tcp.write(MpaFrame.Kind.REPLY, Terms.rejection(request, new byte[0]));
        drop(tcp, "Rejected an iWARP peer that needs MPA markers", "turn them off there");
        return;
      }
      waitingSinceNs.remove(tcp);
      shares.next().offer(tcp, request);
    } catch (IwarpViolation | IOException e) {
      if (tcp.hasSpoken()) {
        drop(tcp, "Dropped a peer with a bad iWARP handshake", String.valueOf(e.getMessage()));
      } else {
        waitingSinceNs.remove(tcp); // A health check, or an id that was only resolved.
        tcp.close();
      }
    }
  }

  /** Drops those who have waited too long, and accepts only while there is room. */
  private void review() {
    if (!channel.isOpen()) {
      return;
    }
    review.cancel();
    while (!waitingSinceNs.isEmpty() && !review.isSet()) {
      Map.Entry<Tcp, Long> oldest = waitingSinceNs.firstEntry();
      Duration patience = isFull() ? limits.patienceWhenFull : limits.patience;
      long leftNs = oldest.getValue() + patience.toNanos() - System.nanoTime();
      if (leftNs > 0) {
        review.set(leftNs);
      } else {
        hear(oldest.getKey()); // It may be this thread that was slow.
        if (waitingSinceNs.containsKey(oldest.getKey())) {
          drop(
              oldest.getKey(),
              "Dropped a peer that sent no iWARP handshake",
              "waited " + patience.toMillis() + " ms");
        }
      }
    }
    key.interestOps(isFull() ? 0 : SelectionKey.OP_ACCEPT);
  }

  private void drop(Tcp tcp, String kind, String detail) {
    waitingSinceNs.remove(tcp);
    host.errors.report(kind, tcp + ", " + detail);
    tcp.close();
  }

  private boolean isFull() {
    return waitingSinceNs.size() >= limits.waiting;
  }
}
