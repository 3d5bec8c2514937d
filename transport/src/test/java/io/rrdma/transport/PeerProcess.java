package io.rrdma.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A client in a JVM of its own, which plays one role and ends when its standard input does. */
final class PeerProcess implements AutoCloseable {
  enum Role {
    /** Grants a block of allocated memory. */
    LEND,
    /** Adds 1 to the word that it is granted, {@link #ADDITIONS} times, and closes. */
    ADD,
    /** Writes changing bytes to whatever it is granted, and connects again when that fails. */
    SCRIBBLE
  }

  static final int ADDITIONS = 100_000;
  static final int BLOCK_BYTES = 1 << 16;

  private final Process process;

  PeerProcess(Role role, Listener listener) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx64m",
                "-cp",
                System.getProperty("java.class.path"),
                PeerProcess.class.getName(),
                role.name(),
                listener.address().toString())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  /** Stops every thread of the process. */
  void freeze() throws IOException, InterruptedException {
    signal("STOP");
    Await.until("it has stopped", this::isFrozen);
  }

  boolean isFrozen() {
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path thread : threads.toList()) {
        if (!Files.readString(thread.resolve("status"), UTF_8).contains("State:\tT")) {
          return false;
        }
      }
      return true;
    } catch (IOException threadEnded) {
      return false;
    }
  }

  void thaw() throws IOException, InterruptedException {
    signal("CONT");
  }

  @Override
  public void close() throws IOException {
    try {
      thaw();
      process.getOutputStream().close();
      assertTrue(process.waitFor(Await.PATIENCE));
      assertEquals(0, process.exitValue());
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    } finally {
      process.destroyForcibly();
    }
  }

  private void signal(String name) throws IOException, InterruptedException {
    assertEquals(
        0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor());
  }

  static OfferResult announce(Connection connection, Grant grant) {
    UnsafeBuffer message = new UnsafeBuffer(new byte[RemoteRegion.BYTES]);
    grant.remote().encode(message, 0);
    return connection.offer(0, message, 0, RemoteRegion.BYTES);
  }

  public static void main(String[] args) throws IOException {
    try (Transport transport =
        Transport.builder()
            .heartbeatTimeout(Duration.ofMinutes(5))
            .connectTimeout(Await.PATIENCE)
            .maxOperations(32)
            .build()) {
      Region block = transport.allocate(BLOCK_BYTES);
      block.memory().copyFrom(MemorySegment.ofArray(Probe.bytes(BLOCK_BYTES)));
      CompletableFuture<Void> leaving = new CompletableFuture<>();
      new Player(Role.valueOf(args[0]), transport, args[1], block, leaving).connect();
      System.in.readAllBytes();
      leaving.complete(null);
    }
  }

  private static final class Player implements ConnectionHandler {
    private final Role role;
    private final Transport transport;
    private final String address;
    private final Region block;
    private final CompletableFuture<Void> leaving;
    private RemoteRegion target;
    private long issued;

    Player(
        Role role,
        Transport transport,
        String address,
        Region block,
        CompletableFuture<Void> leaving) {
      this.role = role;
      this.transport = transport;
      this.address = address;
      this.block = block;
      this.leaving = leaving;
    }

    void connect() {
      target = null;
      transport.connect(address, this);
    }

    @Override
    public void onConnected(Connection connection) {
      if (role == Role.LEND) {
        block.grant(connection, 0, BLOCK_BYTES, Access.READ, 0);
      }
    }

    @Override
    public void onGranted(Connection connection, long token, Grant grant) {
      assertEquals(OfferResult.ACCEPTED, announce(connection, grant));
    }

    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
      target = RemoteRegion.decode(buffer, offset);
      onWritable(c);
    }

    @Override
    public void onWritable(Connection connection) {
      while (target != null && issue(connection) == OfferResult.ACCEPTED) {
        if (++issued == ADDITIONS && role == Role.ADD) {
          connection.close();
        }
      }
    }

    @Override
    public void onClosed(Connection connection, RdmaException cause) {
      if (role == Role.SCRIBBLE && cause != null && !leaving.isDone()) {
        connect();
      }
    }

    private OfferResult issue(Connection connection) {
      return role == Role.ADD
          ? connection.fetchAndAdd(target, 0, 1, issued)
          : connection.write(target, 0, block, issued % 1000, target.length(), issued);
    }
  }
}
