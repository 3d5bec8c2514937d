package io.rrdma.testing;

import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/**
 * An engine that the suites run on. The property {@code rrdma.test.engines} lists them: {@code
 * shm}, {@code shm+adapter} for the adapter test mode, or {@code rdma@192.0.2.2} for the device
 * that has this local address.
 */
public record TestEngine(String scheme, String host, boolean adapterTestMode) {
  private static final String DEFAULTS = "shm,shm+adapter,iwarp,iwarp+adapter";

  public static List<TestEngine> all() {
    return Arrays.stream(System.getProperty("rrdma.test.engines", DEFAULTS).split(","))
        .map(TestEngine::parse)
        .toList();
  }

  public static TestEngine parse(String text) {
    String[] parts = text.strip().replace("+adapter", "").split("@", 2);
    return new TestEngine(
        parts[0], parts.length > 1 ? parts[1] : "127.0.0.1", text.contains("+adapter"));
  }

  /** A free address to listen on. Connect to the address that the listener then reports. */
  public String newAddress() {
    return scheme.equals("shm")
        ? "shm://test-" + UUID.randomUUID().toString().substring(0, 13)
        : scheme + "://" + host + ":0";
  }

  @Override
  public String toString() {
    return scheme + (scheme.equals("rdma") ? "@" + host : "") + (adapterTestMode ? "+adapter" : "");
  }
}
