package io.rrdma.netty;

import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import io.rrdma.transport.loop.Loop;
import java.lang.System.Logger.Level;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Netty's NIO channels on a transport's loop, whose selector watches them. A DNS resolver puts its
 * sockets on the loop of the channel that it resolves for. For the loop's thread.
 */
final class NioHandles {
  private static final System.Logger LOG = System.getLogger(RdmaIoHandler.class.getName());

  private final class NioRegistration implements IoRegistration {
    private final NioIoHandle handle;
    private final SelectionKey key;

    NioRegistration(NioIoHandle handle, Loop loop) throws ClosedChannelException {
      this.handle = handle;
      key = loop.register(handle.selectableChannel(), 0, this::onReady);
    }

    /** Netty's channels take this for their key. */
    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T> T attachment() {
      return (T) key;
    }

    @Override
    public long submit(IoOps operations) {
      if (!isValid()) {
        return -1;
      }
      int wanted = ((NioIoOps) operations).value();
      key.interestOps(wanted);
      return wanted;
    }

    @Override
    public boolean isValid() {
      return key.isValid();
    }

    @Override
    public boolean cancel() {
      if (!open.remove(this)) {
        return false;
      }
      key.cancel();
      handle.unregistered();
      return true;
    }

    private void onReady() {
      try {
        NioIoOps ready = NioIoOps.valueOf(key.readyOps());
        handle.handle(this, (NioIoEvent) () -> ready);
      } catch (CancelledKeyException _) {
        close();
      }
    }

    private void close() {
      cancel();
      try {
        handle.close();
      } catch (Exception e) {
        LOG.log(Level.WARNING, "Closing an NIO channel failed", e);
      }
    }
  }

  private final Set<NioRegistration> open = ConcurrentHashMap.newKeySet();

  IoRegistration register(NioIoHandle handle, Loop loop) throws ClosedChannelException {
    NioRegistration registration = new NioRegistration(handle, loop);
    open.add(registration);
    handle.registered();
    return registration;
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  void closeAll() {
    List.copyOf(open).forEach(NioRegistration::close);
  }
}
