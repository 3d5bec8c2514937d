package io.rrdma.netty;

import io.netty.channel.Channel;
import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;

/** A channel as its event loop knows it. Its events come from its connection, and not from here. */
record ChannelHandle(Channel channel) implements IoHandle {
  @Override
  public void handle(IoRegistration registration, IoEvent event) {}

  @Override
  public void close() {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }
}
