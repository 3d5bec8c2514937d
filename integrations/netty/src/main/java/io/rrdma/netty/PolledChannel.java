package io.rrdma.netty;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.Future;
import io.rrdma.netty.stream.StreamLoop;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A channel of an {@link RdmaIoHandler}'s event loop. */
abstract class PolledChannel extends AbstractChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private @Nullable IoRegistration registration;
  private @Nullable StreamLoop home;
  private volatile @Nullable EventLoop tiedTo;
  private volatile boolean open = true;

  PolledChannel(@Nullable Channel parent) {
    super(parent);
  }

  @Override
  public final ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public final boolean isOpen() {
    return open;
  }

  @Override
  protected final boolean isCompatible(EventLoop loop) {
    return loop instanceof IoEventLoop io
        && io.isCompatible(ChannelHandle.class)
        && (tiedTo == null || loop.equals(tiedTo));
  }

  @Override
  protected final void doRegister(ChannelPromise promise) {
    // On the loop's own thread this is done on return.
    Future<IoRegistration> made = ((IoEventLoop) eventLoop()).register(new ChannelHandle(this));
    if (made.isSuccess()) {
      registration = made.getNow();
      home = registration.attachment();
      onRegistering(promise);
    } else {
      promise.setFailure(made.cause());
    }
  }

  @Override
  protected void doDeregister() {
    leave();
  }

  @Override
  protected final void doClose() {
    if (open) {
      open = false;
      leave();
      onClosing();
    }
  }

  @Override
  protected final void doDisconnect() {
    doClose();
  }

  /** Completes the registration, now or later. */
  abstract void onRegistering(ChannelPromise promise);

  abstract void onClosing();

  /** Its loop, for a connection or a listener. Neither can move, so the channel now stays there. */
  final StreamLoop settle() {
    tiedTo = eventLoop();
    return Objects.requireNonNull(home);
  }

  private void leave() {
    if (registration != null) {
      registration.cancel();
      registration = null;
    }
  }
}
