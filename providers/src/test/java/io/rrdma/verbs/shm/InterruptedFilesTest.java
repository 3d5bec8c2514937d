package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InterruptedFilesTest {
  @TempDir Path root;

  @AfterEach
  void clearTheFlag() {
    Thread.interrupted();
  }

  @Test
  void anInterruptedThreadMakesAndMapsFiles() throws IOException {
    Path file = root.resolve("file");
    Thread.currentThread().interrupt();
    try (Mapping made = Mapping.create(file, 100_000);
        Mapping written = Mapping.open(file);
        Mapping read = Mapping.openReadOnly(file)) {
      written.memory.fill((byte) 1);
      assertEquals(100_000, made.memory.byteSize());
      assertEquals(-1, made.memory.mismatch(read.memory));
    }
    assertTrue(Thread.interrupted());
  }

  @Test
  void anInterruptedThreadOpensAnXrcDomain() throws IOException {
    Path file = Files.createFile(root.resolve("domain"));
    try (Device device =
        ShmDeviceProvider.open(new EngineOptions(false, false, root.resolve("shm")))) {
      Thread.currentThread().interrupt();
      device.openXrcDomain(file, XrcDomain.Mode.CREATE_NEW).close();
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void aCallThatIsInterruptedMidwayIsRepeated() throws IOException {
    Path file = Files.write(root.resolve("file"), new byte[3]);
    AtomicInteger attempts = new AtomicInteger();
    long size =
        Uninterrupted.call(
            () -> {
              try (FileChannel channel = FileChannel.open(file)) {
                if (attempts.incrementAndGet() == 1) {
                  Thread.currentThread().interrupt();
                }
                return channel.size();
              }
            });
    assertEquals(3, size);
    assertEquals(2, attempts.get());
    assertTrue(Thread.interrupted());
  }
}
