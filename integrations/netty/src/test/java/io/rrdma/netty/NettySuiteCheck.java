package io.rrdma.netty;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.AbstractSocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.SocketTestPermutation;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Netty's own socket tests. Each runs on shm and on iwarp, with each of Netty's three allocators
 * unless it names one. docs/netty.md lists those that are left out.
 */
final class NettySuiteCheck {
  private NettySuiteCheck() {}

  @ExtendWith(SuiteLoops.class)
  static class Addresses extends SocketAddressesTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected void assertAddress(SocketAddress address) {
      InetSocketAddress socket = (InetSocketAddress) address;
      assertTrue(socket.getAddress().isLoopbackAddress() && socket.getPort() > 0, "" + socket);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class AutoRead extends SocketAutoReadTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class BufRelease extends SocketBufReleaseTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class CancelWrite extends SocketCancelWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return SuiteLoops.clients(RdmaSocketChannel::new);
    }

    /** Its server is a TCP socket. Without its annotation it is no test. */
    @Override
    public void readMustBePendingUntilChannelIsActive(TestInfo info) {}
  }

  @ExtendWith(SuiteLoops.class)
  static class CloseForcibly extends SocketCloseForciblyTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class CompositeBuffers extends CompositeBufferGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ConditionalWritability extends SocketConditionalWritabilityTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class Connect extends SocketConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ConnectionAttempt extends SocketConnectionAttemptTest {
    private final ServerSocket silent = new ServerSocket(0, 50, NetUtil.LOCALHOST);
    private final Socket refusing = new Socket();

    ConnectionAttempt() throws IOException {
      refusing.bind(new InetSocketAddress(NetUtil.LOCALHOST, 0));
    }

    @AfterEach
    void closeSockets() throws IOException {
      silent.close();
      refusing.close();
    }

    /** The original first probes a host outside. */
    @Test
    @Override
    public void testConnectCancellation(TestInfo info) throws Throwable {
      run(info, this::testConnectCancellation);
    }

    /** Whatever address the suite names, a channel goes to one of this test's own sockets. */
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return SuiteLoops.clients(
          engine -> {
            RdmaSocketChannel channel = new RdmaSocketChannel(engine);
            channel.pipeline().addFirst(new Diversion());
            return channel;
          });
    }

    private final class Diversion extends ChannelOutboundHandlerAdapter {
      @Override
      public void connect(
          ChannelHandlerContext context,
          SocketAddress to,
          SocketAddress from,
          ChannelPromise promise) {
        boolean refused =
            ((InetSocketAddress) to).getPort() == SocketTestPermutation.UNASSIGNED_PORT;
        var _ =
            context.connect(
                refused ? refusing.getLocalSocketAddress() : silent.getLocalSocketAddress(),
                promise);
      }
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class DataReadInitialState extends SocketDataReadInitialStateTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class Echo extends SocketEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ExceptionHandling extends SocketExceptionHandlingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class FileRegion extends SocketFileRegionTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class FixedLengthEcho extends SocketFixedLengthEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class GatheringWrite extends SocketGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class HalfClosed extends SocketHalfClosedTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class MultipleConnect extends SocketMultipleConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ObjectEcho extends SocketObjectEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ReadPending extends SocketReadPendingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ReuseFd extends AbstractSocketReuseFdTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected SocketAddress newSocketAddress() {
      return new InetSocketAddress(NetUtil.LOCALHOST, 0);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class Rst extends SocketRstTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class ShutdownOutputByPeer extends AbstractSocketShutdownOutputByPeerTest<DuplexChannel> {
    @Override
    protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
      return SuiteLoops.servers();
    }

    @Override
    protected DuplexChannel newSocket() {
      Bootstrap client = SuiteLoops.client("auto").option(ChannelOption.ALLOW_HALF_CLOSURE, true);
      client.handler(new ChannelInboundHandlerAdapter());
      return (DuplexChannel) client.register().syncUninterruptibly().channel();
    }

    @Override
    protected void connect(DuplexChannel peer, SocketAddress address) {
      peer.connect(address).syncUninterruptibly();
    }

    @Override
    protected void write(DuplexChannel peer, int data) {
      peer.writeAndFlush(peer.alloc().buffer().writeByte(data)).syncUninterruptibly();
    }

    @Override
    protected void shutdownOutput(DuplexChannel peer) {
      peer.shutdownOutput().syncUninterruptibly();
    }

    @Override
    protected void close(DuplexChannel peer) {
      peer.close().syncUninterruptibly();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class SpdyEcho extends SocketSpdyEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class SslEcho extends SocketSslEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class SslGreeting extends SocketSslGreetingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class SslSessionReuse extends SocketSslSessionReuseTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class StartTls extends SocketStartTlsTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class StringEcho extends SocketStringEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class TrafficShaping extends TrafficShapingHandlerTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return SuiteLoops.pairs();
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }
  }

  @ExtendWith(SuiteLoops.class)
  static class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return SuiteLoops.clients(RdmaSocketChannel::new);
    }
  }
}
