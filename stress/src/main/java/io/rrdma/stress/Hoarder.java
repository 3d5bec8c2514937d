package io.rrdma.stress;

import io.rrdma.reactor.RdmaServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A second process that serves, and on command takes up nearly all its memory of one kind. */
final class Hoarder implements AutoCloseable {
  enum Hoard {
    NOTHING,
    DIRECT_MEMORY,
    MOST_HEAP,
    NEARLY_ALL_HEAP
  }

  private static final int PIECE_BYTES = 64 << 10;

  /** Enough for the library to take on large calls, and far less than a crowd's need. */
  private static final int SOME_HEAP_BYTES = 8 << 20;

  /** Enough for small calls alone. */
  private static final int LITTLE_HEAP_BYTES = 3 << 20;

  private final Process process;
  private final BufferedReader answers;

  Hoarder(SoakService service, String address) throws IOException {
    process =
        Jvm.start(
            "-XX:MaxDirectMemorySize=32m", Hoarder.class, List.of(service.shmDirectory(), address));
    answers = process.inputReader();
  }

  /** SHM-DIRECTORY ADDRESS. A command is one byte, which can be read with no memory. */
  public static void main(String[] arguments) throws IOException {
    Hoard[] hoards = Hoard.values();
    List<ByteBuffer> pieces = new ArrayList<>(4096);
    SoakService service = new SoakService(new Findings(), arguments[0]);
    try (RdmaServer server = service.serve(arguments[1], SoakService.PATIENT)) {
      System.out.println(server.address());
      for (int command; (command = System.in.read()) >= 0; ) {
        pieces.clear();
        System.gc();
        switch (hoards[command]) {
          case NOTHING -> {}
          case DIRECT_MEMORY -> fill(pieces, ByteBuffer::allocateDirect, 0);
          case MOST_HEAP -> fill(pieces, ByteBuffer::allocate, SOME_HEAP_BYTES);
          case NEARLY_ALL_HEAP -> fill(pieces, ByteBuffer::allocate, LITTLE_HEAP_BYTES);
        }
        System.out.write('\n');
      }
      pieces.clear();
    }
  }

  /** Waits for the address on which it listens. Call it once, and first. */
  String awaitAddress() throws IOException {
    return answer();
  }

  /** Returns once it has let go of what it held, and holds this. */
  void hold(Hoard hoard) throws IOException {
    process.getOutputStream().write(List.of(Hoard.values()).indexOf(hoard));
    process.getOutputStream().flush();
    answer();
  }

  /** Fails unless its server closes in good order. */
  @Override
  public void close() throws IOException {
    try {
      process.getOutputStream().close();
      if (process.onExit().orTimeout(30, TimeUnit.SECONDS).join().exitValue() != 0) {
        throw new IOException("The second process failed: " + process);
      }
    } finally {
      process.destroyForcibly();
    }
  }

  private String answer() throws IOException {
    String line =
        Mono.fromCallable(answers::readLine)
            .subscribeOn(Schedulers.boundedElastic())
            .block(RandomCaller.HANG);
    if (line == null) {
      throw new IOException("The second process has ended");
    }
    return line;
  }

  private static void fill(List<ByteBuffer> pieces, IntFunction<ByteBuffer> allocate, int spare) {
    try {
      while (true) {
        pieces.add(allocate.apply(PIECE_BYTES));
      }
    } catch (OutOfMemoryError full) {
      for (int freed = 0; freed < spare; freed += PIECE_BYTES) {
        pieces.removeLast();
      }
    }
  }
}
