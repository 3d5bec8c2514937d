package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application's thread may be interrupted at any time, and its flag is its own business. */
@Tag("host")
class InterruptTest {
  private static final byte[] BLOCK = Probe.bytes(4096);

  @TempDir Path directory;

  @AfterEach
  void clearTheFlag() {
    Thread.interrupted();
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm://interrupted", "iwarp://127.0.0.1:0", "127.0.0.1:0"})
  void anInterruptedThreadConnectsReadsAndClosesAndKeepsItsFlag(String address) {
    Probe client = new Probe();
    Probe server = new Probe();
    Thread.currentThread().interrupt();
    try (Transport transport = polled()) {
      transport.connect(transport.listen(address, server).address().toString(), client);
      Connection reader = await(transport, client.connected);
      Region lent = transport.allocate(BLOCK.length);
      lent.memory().copyFrom(MemorySegment.ofArray(BLOCK));
      lent.grant(await(transport, server.connected), 0, BLOCK.length, Access.READ, 1);
      Grant grant = (Grant) await(transport, server.token(1));
      Region copy = transport.allocate(BLOCK.length);
      reader.read(grant.remote(), 0, copy, 0, BLOCK.length, 2);
      await(transport, client.token(2));
      assertArrayEquals(BLOCK, copy.memory().toArray(JAVA_BYTE));
    }
    assertTrue(Thread.interrupted());
    client.assertClosedCleanly();
  }

  @Test
  void anInterruptedThreadGetsSharedMemoryAndMapsAFile() throws IOException {
    Path file = Files.write(directory.resolve("block"), BLOCK);
    Thread.currentThread().interrupt();
    try (Transport transport = polled()) {
      assertArrayEquals(BLOCK, transport.map(file).memory().toArray(JAVA_BYTE));
      assertTrue(transport.allocate(BLOCK.length).memory().isMapped());
    }
    assertTrue(Thread.interrupted());
  }

  private Transport polled() {
    return Transport.builder().threading(Threading.CALLER).shmDirectory(directory).build();
  }

  private static <T> T await(Transport transport, CompletableFuture<T> future) {
    Await.until(
        "it is done",
        () -> {
          transport.poll(Duration.ofMillis(1));
          return future.isDone();
        });
    return future.join();
  }
}
