package io.rrdma.netty;

import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.rrdma.netty.stream.StreamWindow;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;

/** A socket channel's options. Those that mean nothing here are only remembered. */
final class SocketSettings extends DefaultSocketChannelConfig {
  /** The superclass wants one. Each method that would touch it is overridden, so it never opens. */
  private static final Socket UNUSED = new Socket();

  volatile String engine = ChannelTarget.AUTO;
  volatile Duration silence = Duration.ofMinutes(15);

  /** 0 unless it was set. */
  volatile int windowBytes;

  private volatile int sendBytes = StreamWindow.USUAL_BYTES;
  private volatile int linger = -1;
  private volatile int trafficClass;
  private volatile boolean noDelay = true;
  private volatile boolean keepAlive;
  private volatile boolean reuseAddress;

  SocketSettings(SocketChannel channel) {
    super(channel, UNUSED);
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return getOptions(
        super.getOptions(), RdmaChannelOption.ENGINE, RdmaChannelOption.SILENCE_TIMEOUT);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T getOption(ChannelOption<T> option) {
    if (option.equals(RdmaChannelOption.ENGINE)) {
      return (T) engine;
    }
    return option.equals(RdmaChannelOption.SILENCE_TIMEOUT) ? (T) silence : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    validate(option, value);
    if (option.equals(RdmaChannelOption.ENGINE)) {
      engine = ChannelTarget.engine((String) value);
    } else if (option.equals(RdmaChannelOption.SILENCE_TIMEOUT)) {
      if (!((Duration) value).isPositive()) {
        throw new IllegalArgumentException("SILENCE_TIMEOUT must be positive, but is " + value);
      }
      silence = (Duration) value;
    } else if (!option.equals(ChannelOption.TCP_FASTOPEN_CONNECT)) {
      return super.setOption(option, value);
    }
    return true;
  }

  @Override
  public int getReceiveBufferSize() {
    return windowBytes == 0 ? StreamWindow.USUAL_BYTES : windowBytes;
  }

  @Override
  public SocketChannelConfig setReceiveBufferSize(int bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("SO_RCVBUF must be positive, but is " + bytes);
    }
    windowBytes = bytes;
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return sendBytes;
  }

  @Override
  public SocketChannelConfig setSendBufferSize(int bytes) {
    sendBytes = bytes;
    return this;
  }

  @Override
  public int getSoLinger() {
    return linger;
  }

  @Override
  public SocketChannelConfig setSoLinger(int seconds) {
    linger = Math.max(-1, seconds);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return trafficClass;
  }

  @Override
  public SocketChannelConfig setTrafficClass(int value) {
    trafficClass = value;
    return this;
  }

  @Override
  public boolean isTcpNoDelay() {
    return noDelay;
  }

  @Override
  public SocketChannelConfig setTcpNoDelay(boolean value) {
    noDelay = value;
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return keepAlive;
  }

  @Override
  public SocketChannelConfig setKeepAlive(boolean value) {
    keepAlive = value;
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return reuseAddress;
  }

  @Override
  public SocketChannelConfig setReuseAddress(boolean value) {
    reuseAddress = value;
    return this;
  }

  @Override
  public SocketChannelConfig setPerformancePreferences(int connecting, int latency, int rate) {
    return this;
  }
}
