package io.rrdma.netty;

import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.rrdma.netty.stream.StreamWindow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.util.Map;

/** A server channel's options. Those that mean nothing here are only remembered. */
final class ServerSocketSettings extends DefaultServerSocketChannelConfig {
  volatile String engine = ChannelTarget.AUTO;

  /** The window of its children, or 0 unless it was set. */
  volatile int windowBytes;

  private volatile boolean reuseAddress = true;

  ServerSocketSettings(ServerSocketChannel channel) {
    super(channel, unusedSocket());
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return getOptions(super.getOptions(), RdmaChannelOption.ENGINE);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T getOption(ChannelOption<T> option) {
    return option.equals(RdmaChannelOption.ENGINE) ? (T) engine : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    validate(option, value);
    if (option.equals(RdmaChannelOption.ENGINE)) {
      engine = ChannelTarget.engine((String) value);
      return true;
    }
    return option.equals(ChannelOption.TCP_FASTOPEN) || super.setOption(option, value);
  }

  @Override
  public int getReceiveBufferSize() {
    return windowBytes == 0 ? StreamWindow.USUAL_BYTES : windowBytes;
  }

  @Override
  public ServerSocketChannelConfig setReceiveBufferSize(int bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("SO_RCVBUF must be positive, but is " + bytes);
    }
    windowBytes = bytes;
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return reuseAddress;
  }

  @Override
  public ServerSocketChannelConfig setReuseAddress(boolean value) {
    reuseAddress = value;
    return this;
  }

  @Override
  public ServerSocketChannelConfig setPerformancePreferences(
      int connecting, int latency, int rate) {
    return this;
  }

  /** The superclass wants one. Each method that would touch it is overridden, so it never opens. */
  private static ServerSocket unusedSocket() {
    try {
      return new ServerSocket();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
