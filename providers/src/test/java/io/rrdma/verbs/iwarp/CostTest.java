package io.rrdma.verbs.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Counts system calls and bytes. The work is done on the node's thread, so all of it is counted.
 */
@Tag("host")
@EnabledOnOs(OS.LINUX)
class CostTest {
  @SuppressWarnings("UnnecessaryLambda") // One object, made before anything is counted.
  private static final Consumer<Completion> IGNORE = _ -> {};

  @AutoClose private final Node node = new Node();
  private final InetSocketAddress address = Node.addressOf(node.listen());
  private final MemoryRegion region =
      node.memory.domain.register(
          Arena.ofAuto().allocate(1 << 20), EnumSet.allOf(MemoryAccess.class));
  private final SendRequest request = new SendRequest();

  @Test
  void aChainIsOneWrite() {
    Node.End client = connect();
    SendRequest chain = null;
    for (int i = 0; i < 8; i++) {
      chain =
          new SendRequest()
              .write(i, region.address() + 1024 + i, region.remoteKey())
              .segment(region, 0, 1)
              .next(chain);
    }
    SendRequest first = chain;
    region.memory().asSlice(0, 1).fill((byte) 1);
    node.run(
        () -> {
          assertEquals(1, calls("syscw", () -> client.queuePair.post(first)));
          client.completions.poll(IGNORE, 8);
        });
    Await.until(
        "all is placed",
        () -> region.memory().asSlice(1024, 8).asByteBuffer().getLong() == 0x0101010101010101L);
  }

  @Test
  void messagesAllocateNothing() {
    Node.End client = connect();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    node.run(() -> read(client, 64)); // Has the peer's end polled directly.
    Await.until("the read completes", () -> client.completions.poll(IGNORE, 1) == 1);
    int rounds = 1000;
    long[] allocated = new long[1];
    Runnable pingPong =
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          for (int i = 0; i < rounds; i++) {
            read(client, i % 100 == 0 ? 300_000 : 64);
            while (client.completions.poll(IGNORE, 1) == 0) {
              node.connector.host.driver.poll(System.nanoTime());
            }
          }
          allocated[0] = threads.getCurrentThreadAllocatedBytes() - before;
        };
    // Loading and compiling allocate at first. Any object for each message would show in every run.
    Await.until(
        "a run allocates less than one object a message",
        () -> {
          node.run(pingPong);
          return allocated[0] < 8L * rounds;
        });
  }

  @Test
  void longSendsAllocateNothing() {
    Node.End client = connect();
    Node.End server = node.nextAccepted();
    client.queuePair.post(request.send(0).segment(region, 0, 1)); // For the short receive.
    client.completion();
    server.completion();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    ReceiveRequest receive = new ReceiveRequest().receive(1).segment(region, 1 << 19, 1 << 19);
    request.send(2).segment(region, 0, 1 << 19);
    int rounds = 100;
    Supplier<Long> stream =
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          for (int i = 0; i < rounds; i++) {
            server.queuePair.post(receive);
            client.queuePair.post(request);
            for (int done = 0; done < 2; ) {
              node.connector.host.driver.poll(System.nanoTime());
              done += client.completions.poll(IGNORE, 1) + server.completions.poll(IGNORE, 1);
            }
          }
          return threads.getCurrentThreadAllocatedBytes() - before;
        };
    Await.until(
        "a run allocates less than one object a send", () -> node.call(stream) < 8L * rounds);
    assertEquals(QueuePair.State.READY_TO_SEND, server.queuePair.state());
  }

  @Test
  void aThousandIdleConnectionsCostNoReadsAndLittleMemory() {
    long before = memoryInUse();
    List<Node.End> clients = new ArrayList<>();
    for (int i = 0; i < 500; i++) { // Both ends count.
      clients.add(node.connect(address));
    }
    for (Node.End client : clients) {
      client.established.join();
      read(client, 200_000); // Leaves a partial FPDU behind on the way.
      assertEquals(Completion.Status.SUCCESS, client.completion().status());
    }
    Runnable poll = () -> clients.getFirst().completions.poll(IGNORE, 1);
    Await.until("a poll reads no socket", () -> node.call(() -> calls("syscr", poll)) == 0);
    long each = (memoryInUse() - before) / (2L * clients.size());
    assertTrue(each < 8 * 1024, each + " bytes each");
  }

  private Node.End connect() {
    Node.End client = node.connect(address);
    client.established.join();
    return client;
  }

  private void read(Node.End client, int bytes) {
    client.queuePair.post(
        request.read(1, region.address(), region.remoteKey()).segment(region, 1 << 19, bytes));
  }

  /** The calls of one kind that an action makes, less those that counting them takes. */
  private static long calls(String counter, Runnable action) {
    long first = count(counter);
    long second = count(counter);
    action.run();
    return count(counter) - second - (second - first);
  }

  private static long count(String counter) {
    try {
      return Files.readAllLines(Path.of("/proc/thread-self/io")).stream()
          .filter(line -> line.startsWith(counter))
          .mapToLong(line -> Long.parseLong(line.substring(counter.length() + 2)))
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long memoryInUse() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
        + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum();
  }
}
