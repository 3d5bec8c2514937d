package io.rrdma.netty;

import static io.rrdma.netty.ChannelRig.done;
import static io.rrdma.netty.ChannelRig.succeed;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoop;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.loop.ReadyTask;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Bytes in bulk: their order, their bounds, and what they do to other channels. */
@ParameterizedClass
@MethodSource("io.rrdma.testing.TestEngine#all")
@ExtendWith(NoLeaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ChannelFlowCheck {
  private static final int MIB = 1 << 20;

  @Parameter TestEngine engine;

  @Test
  void aStoppedReaderHoldsOneWindowAndStallsNoOtherChannel() {
    try (var rig = new ChannelRig(engine)) {
      var memory = new UnpooledByteBufAllocator(true);
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      rig.server.childOption(ChannelOption.ALLOCATOR, memory);
      Channel writer = rig.connect().channel;
      Probe stopped = rig.child();
      ChannelFuture write = writer.writeAndFlush(Probe.bytes(0, 16 * MIB));
      Await.until("a window", () -> memory.metric().usedDirectMemory() >= 256 << 10);

      Probe other = rig.connect();
      Probe child = rig.child();
      child.channel.config().setAllocator(ByteBufAllocator.DEFAULT).setAutoRead(true);
      other.channel.writeAndFlush(Probe.bytes(0, 8 * MIB));
      child.channel.writeAndFlush(Probe.bytes(0, 8 * MIB));
      child.awaitBytes(8 * MIB);
      other.awaitBytes(8 * MIB);
      long held = memory.metric().usedDirectMemory();
      assertTrue(held <= (256 + 64) << 10, held + " bytes are held");
      assertFalse(writer.isWritable() || write.isDone());
      assertEquals(0, stopped.received.get());

      stopped.channel.config().setAutoRead(true);
      stopped.awaitBytes(16 * MIB);
      succeed(write);
      Await.until("writability", writer::isWritable);
      assertEquals(List.of(), stopped.events);
    }
  }

  @Test
  void writesOfEveryKindArriveInOrderWhileTheReaderComesAndGoes(@TempDir Path directory)
      throws IOException {
    try (var rig = new ChannelRig(engine)) {
      Channel writer = rig.connect().channel;
      Probe child = rig.child();
      Random random = new Random(1);
      long at = 0;
      for (int i = 0; i < 1500; i++) {
        int length = random.nextInt(1 << random.nextInt(18));
        writer.write(message(i, at, length, directory));
        at += length;
        if (random.nextInt(4) == 0) {
          writer.flush();
          child.channel.config().setAutoRead(random.nextBoolean());
        }
      }
      writer.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
      child.channel.config().setAutoRead(true);
      child.await("inactive");
      assertEquals(List.of("inactive after " + at), child.events);
    }
  }

  @Test
  void aChannelThatWritesWithoutEndStarvesNoOther() {
    try (var rig = new ChannelRig(engine)) {
      Channel flood = rig.connect().channel;
      Probe sink = rig.child();
      new ChannelFutureListener() {
        private long at;

        @Override
        public void operationComplete(ChannelFuture last) {
          if (last.isSuccess()) {
            at += 1000;
            flood.writeAndFlush(Probe.bytes(at - 1000, 1000)).addListener(this);
          }
        }
      }.operationComplete(flood.newSucceededFuture());
      sink.awaitBytes(MIB);
      Probe other = rig.connect();
      Probe child = rig.child();
      for (int i = 1; i <= 50; i++) {
        other.channel.writeAndFlush(Probe.bytes(i - 1, 1));
        child.awaitBytes(i);
        child.channel.writeAndFlush(Probe.bytes(i - 1, 1));
        other.awaitBytes(i);
      }
      sink.awaitBytes(sink.received.get() + MIB);
      assertEquals(List.of(), sink.events);
    }
  }

  @Test
  void receivedBuffersOutliveTheirChannelAndItsLoop() {
    List<ByteBuf> kept = new CopyOnWriteArrayList<>();
    try (var rig = new ChannelRig(engine)) {
      Channel writer = rig.connect().channel;
      Probe child = rig.child();
      child
          .channel
          .pipeline()
          .addFirst(
              new ChannelInboundHandlerAdapter() {
                @Override
                public void channelRead(ChannelHandlerContext context, Object message) {
                  kept.add((ByteBuf) message);
                }
              });
      writer.writeAndFlush(Probe.bytes(0, 8 * MIB)).addListener(ChannelFutureListener.CLOSE);
      child.await("inactive");
    }
    ByteBuf all = Unpooled.wrappedBuffer(kept.toArray(ByteBuf[]::new));
    ByteBuf expected = Probe.bytes(0, 8 * MIB);
    assertEquals(expected, all);
    all.release();
    expected.release();
  }

  @Test
  void writesToAPeerThatHasClosedFailInTheEnd() {
    try (var rig = new ChannelRig(engine)) {
      rig.client.option(ChannelOption.ALLOW_HALF_CLOSURE, true);
      rig.server.childOption(ChannelOption.AUTO_READ, false);
      Probe client = rig.connect();
      ChannelFuture write = client.channel.writeAndFlush(Probe.bytes(0, 8 * MIB));
      rig.child().channel.close();
      assertEquals("Broken pipe", done(write).cause().getMessage());
      client.await("inactive");
    }
  }

  @Test
  void aLoopSleepsWhenIdleAndItsTurnsAllocateNothing() {
    try (var rig = new ChannelRig(engine)) {
      rig.connect();
      EventLoop loop = rig.clients.next();
      long thread = done(loop.submit(Thread::currentThread)).getNow().threadId();
      var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      var own = RdmaIoHandler.transportOf(loop).nextLoop();
      AtomicLong turns = new AtomicLong();
      ReadyTask busy =
          new ReadyTask() {
            @Override
            protected void onReady() {
              if (turns.incrementAndGet() % 1_000_000 != 0) {
                own.schedule(this);
              }
            }
          };
      long before = threads.getThreadAllocatedBytes(thread);
      own.schedule(busy);
      Await.until("a million turns", () -> turns.get() == 1_000_000);
      long allocated = threads.getThreadAllocatedBytes(thread) - before;
      assertTrue(allocated < 1_000_000, allocated + " bytes");

      long cpuNs = threads.getThreadCpuTime(thread);
      done(loop.schedule(() -> {}, 500, MILLISECONDS));
      cpuNs = threads.getThreadCpuTime(thread) - cpuNs;
      assertTrue(cpuNs < 100_000_000, cpuNs + " ns");
    }
  }

  private static Object message(int kind, long at, int length, Path directory) throws IOException {
    ByteBuf direct = Probe.bytes(at, length);
    if (kind % 5 == 0) {
      return direct;
    }
    byte[] bytes = new byte[length];
    direct.readBytes(bytes).release();
    return switch (kind % 5) {
      case 1 -> Unpooled.wrappedBuffer(bytes);
      case 2 -> Unpooled.wrappedBuffer(ByteBuffer.wrap(bytes).asReadOnlyBuffer());
      case 3 ->
          Unpooled.compositeBuffer()
              .addComponent(true, Probe.bytes(at - 3, 3 + length / 2))
              .addComponent(true, Unpooled.wrappedBuffer(bytes, length / 2, length - length / 2))
              .skipBytes(3);
      default ->
          new DefaultFileRegion(
              Files.write(directory.resolve("" + kind), bytes).toFile(), 0, length);
    };
  }
}
