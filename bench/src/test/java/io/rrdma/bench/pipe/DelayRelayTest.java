package io.rrdma.bench.pipe;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DelayRelayTest {
  private static final Duration EACH_WAY = Duration.ofMillis(20);

  private final List<Throwable> failures = new CopyOnWriteArrayList<>();
  private final Socket near = new Socket();
  private Socket far;

  @BeforeEach
  void connect() throws IOException {
    try (var server = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));
        var relay =
            new DelayRelay(
                (InetSocketAddress) server.getLocalSocketAddress(), EACH_WAY, failures::add)) {
      near.connect(relay.address());
      far = server.accept();
    }
  }

  @AfterEach
  void close() throws IOException {
    near.close();
    far.close();
    assertEquals(List.of(), failures);
  }

  @Test
  void aByteIsHeldInEachDirection() throws IOException {
    long startNs = System.nanoTime();
    near.getOutputStream().write(7);
    far.getOutputStream().write(far.getInputStream().read());
    assertEquals(7, near.getInputStream().read());
    assertTrue(System.nanoTime() - startNs >= 2 * EACH_WAY.toNanos());
  }

  @Test
  void itHoldsFarMoreThanASocketDoesAndDeliversAllOfItBeforeTheEnd() throws IOException {
    byte[] bytes = new byte[24 << 20];
    new SplittableRandom(1).nextBytes(bytes);
    near.getOutputStream().write(bytes);
    near.shutdownOutput();
    assertArrayEquals(bytes, far.getInputStream().readAllBytes());
  }
}
