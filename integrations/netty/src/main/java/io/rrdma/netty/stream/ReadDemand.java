package io.rrdma.netty.stream;

import io.netty.channel.ChannelConfig;

/** Whether a pipeline wants to read: by {@code autoRead}, or by a call of {@code read()}. */
public final class ReadDemand {
  private final ChannelConfig config;
  private boolean automatic;
  private boolean asked;

  public ReadDemand(ChannelConfig config) {
    this.config = config;
  }

  /** A read that {@code autoRead} has asked for lapses as soon as any thread turns that off. */
  public void onRead() {
    automatic = config.isAutoRead();
    asked = !automatic;
  }

  public boolean exists() {
    automatic &= config.isAutoRead();
    return asked || automatic;
  }

  public void onServed() {
    asked = false;
  }

  public void clear() {
    automatic = asked = false;
  }
}
