package io.rrdma.cli.echo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PipeTest extends ProcessesTest {
  private static final int MIB = 1 << 20;

  @ParameterizedTest
  @MethodSource("engines")
  void aLineComesBackAtOnceAndAStalledReaderStopsTheInput(TestEngine engine) throws Exception {
    Process pipe = processes.start("pipe", processes.serve(engine.newAddress()).address());
    exchange(pipe, "grüß dich\r\n");

    int mebibytes = 128;
    AtomicInteger written = new AtomicInteger();
    var writer =
        CompletableFuture.runAsync(
            () -> write(pipe, mebibytes, written), task -> Thread.ofPlatform().start(task));
    int before;
    do {
      before = written.get();
      Thread.sleep(300); // This is the stall.
    } while (written.get() != before);
    assertTrue(before < mebibytes / 2, before + " MiB were taken while nothing was read");

    for (int i = 0; i < mebibytes; i++) {
      assertArrayEquals(block(i), pipe.getInputStream().readNBytes(MIB));
    }
    writer.join();
    assertEquals(new Run(0, "", ""), Processes.finish(pipe));
  }

  @Test
  void emptyInputGivesEmptyOutput() throws Exception {
    Process pipe = processes.start("pipe", processes.serve("shm://empty").address());
    pipe.getOutputStream().close();
    assertEquals(new Run(0, "", ""), Processes.finish(pipe));
  }

  @Test
  void sigtermLetsAnOpenPipeFinish() throws Exception {
    Processes.Server server = processes.serve("shm://draining");
    Process pipe = processes.start("pipe", server.address());
    exchange(pipe, "before\n");
    int files = processes.files().size();
    server.process().toHandle().destroy();
    Await.until("the address is free", () -> processes.files().size() < files);

    exchange(pipe, "during\n");
    pipe.getOutputStream().close();
    assertEquals(new Run(0, "", ""), Processes.finish(pipe));
    assertEquals(new Run(0, "", ""), Processes.finish(server.process()));
    assertEquals(List.of(), processes.files());
  }

  @Test
  void theDemoChecksAFileAndLeavesNothing() throws Exception {
    Path file = Files.writeString(directory.resolve("a file.txt"), "abc");
    Run run =
        Processes.finish(processes.start("demo", "--json", "--warm-up", "0", file.toString()));
    assertEquals(0, run.exitCode(), run.err());
    JsonObject result = JsonParser.parseString(run.out()).getAsJsonObject();
    assertEquals("shm", result.get("engine").getAsString());
    assertEquals(
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        result.get("sha256").getAsString());
    assertTrue(result.get("p50_ns").getAsLong() > 0);
    assertEquals("false", result.get("warm").getAsString());
    assertEquals(List.of(), processes.files());
  }

  static void exchange(Process pipe, String line) throws IOException {
    byte[] bytes = line.getBytes(UTF_8);
    pipe.getOutputStream().write(bytes);
    pipe.getOutputStream().flush();
    assertArrayEquals(bytes, pipe.getInputStream().readNBytes(bytes.length));
  }

  private static void write(Process pipe, int mebibytes, AtomicInteger written) {
    try (OutputStream out = pipe.getOutputStream()) {
      while (written.get() < mebibytes) {
        out.write(block(written.get()));
        written.incrementAndGet();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] block(int number) {
    byte[] block = new byte[MIB];
    new SplittableRandom(number).nextBytes(block);
    return block;
  }
}
