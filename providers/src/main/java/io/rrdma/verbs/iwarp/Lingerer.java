package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.driver.Timer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.concurrent.TimeUnit;

/**
 * Closes an ended stream's socket once the peer has closed too. Closing it with input unread would
 * reset it, and lose the last messages and the Terminate.
 */
final class Lingerer implements Host.Resource {
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(2);
  private static final int MOST = 256;

  private final Host host;
  private final Tcp tcp;
  private final Output output;
  private final Timer deadline;

  private Lingerer(Host host, Tcp tcp, Output output) {
    this.host = host;
    this.tcp = tcp;
    this.output = output;
    deadline = host.driver.timer(this::close);
  }

  /** From any thread, under the lock. */
  static void start(Host host, Tcp tcp, Output output) {
    Lingerer lingerer = new Lingerer(host, tcp, output);
    if (!tcp.channel.isOpen()) {
      return;
    }
    lingerer.write();
    if (host.driver.inThread()) {
      lingerer.watch();
    } else {
      host.driver.execute(lingerer::watch);
    }
  }

  @Override
  public void close() {
    if (host.resources.remove(this)) {
      host.lingering--;
    }
    deadline.cancel();
    tcp.close();
  }

  private void watch() {
    if (host.isClosed() || host.lingering == MOST) {
      close();
    } else {
      host.lingering++;
      host.resources.add(this);
      deadline.set(PATIENCE_NS);
      tcp.watch(interest(), () -> host.scheduler.locked(this::onSelected));
    }
  }

  private void onSelected() {
    write();
    try {
      ByteBuffer ignored = host.inbound.window(0, host.inbound.capacity());
      if (tcp.channel.read(ignored) >= 0) {
        tcp.watch(interest());
        return;
      }
    } catch (IOException _) {
      // A reset, after which there is nothing to wait for.
    }
    close();
  }

  private void write() {
    output.writeBacklog();
    try {
      if (output.backlog.isEmpty()) {
        tcp.channel.shutdownOutput();
      }
    } catch (IOException _) {
      // A reset, which the next read finds too.
    }
  }

  private int interest() {
    return SelectionKey.OP_READ | (output.backlog.isEmpty() ? 0 : SelectionKey.OP_WRITE);
  }
}
