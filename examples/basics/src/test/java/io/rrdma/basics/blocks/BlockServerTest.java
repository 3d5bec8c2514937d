package io.rrdma.basics.blocks;

import static io.rrdma.basics.blocks.BlockProtocol.BLOCK_BYTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlockServerTest {
  private static final int BLOCKS = 1000;

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void everyBlockReachesTheFileAndDamageIsFound(String engine, @TempDir Path directory)
      throws IOException {
    Path file = Files.write(directory.resolve("disk"), new byte[BLOCKS * BLOCK_BYTES]);
    AtomicBoolean running = new AtomicBoolean(true);
    CompletableFuture<String> address = new CompletableFuture<>();
    CompletableFuture<Void> server =
        CompletableFuture.runAsync(
            () ->
                BlockServer.serve(
                    TestEngine.parse(engine).newAddress(), file, address::complete, running::get),
            task -> Thread.ofPlatform().start(task));
    try {
      CompletableFuture.anyOf(address, server).join();
      assertEquals(BLOCKS, BlockClient.check(address.join(), 42, true));
      ByteBuffer disk = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
      assertEquals(BlockClient.pattern(42, 999, 511), disk.getLong(BLOCKS * BLOCK_BYTES - 8));
      try (RandomAccessFile damaged = new RandomAccessFile(file.toFile(), "rw")) {
        damaged.seek(777L * BLOCK_BYTES + 16);
        damaged.writeLong(0);
      }
      assertEquals(
          "Block 777 is wrong at word 2",
          assertThrows(
                  IllegalStateException.class, () -> BlockClient.check(address.join(), 42, false))
              .getMessage());
    } finally {
      running.set(false);
      server.join();
    }
  }
}
