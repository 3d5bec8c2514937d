package io.rrdma.ratis;

import io.rrdma.ratis.store.StoreClient;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Writes new keys, up to 500 a second, and notes each that is acknowledged. */
final class Load implements AutoCloseable {
  private static final int BURST = 10;
  private static final Duration PAUSE = Duration.ofMillis(20);

  private final StoreClient client;
  private final Map<String, String> acknowledged = new ConcurrentHashMap<>();
  private final AtomicLong open = new AtomicLong();
  private final Thread writer = Thread.ofPlatform().daemon().name("load").unstarted(this::write);
  private volatile boolean running = true;
  private volatile @Nullable Throwable failure;

  private Load(StoreClient client) {
    this.client = client;
  }

  static Load start(StoreClient client) {
    Load load = new Load(client);
    load.writer.start();
    return load;
  }

  Map<String, String> acknowledged() {
    return Map.copyOf(acknowledged);
  }

  void awaitMore(int writes) throws IOException, InterruptedException {
    long goal = (long) acknowledged.size() + writes;
    Waiting.until(
        writes + " more writes are acknowledged", () -> checked(acknowledged.size() >= goal));
  }

  /** Stops writing, and waits for the answers. */
  void finish() throws IOException, InterruptedException {
    close();
    Waiting.until("every write is answered", () -> checked(!writer.isAlive() && open.get() == 0));
  }

  @Override
  public void close() {
    running = false;
  }

  private boolean checked(boolean done) throws IOException {
    Throwable cause = failure;
    if (cause != null) {
      throw new IOException("A write failed: " + cause, cause);
    }
    return done;
  }

  private void write() {
    try {
      for (long number = 1; running && failure == null; number++) {
        put("key " + number, "value " + number);
        if (number % BURST == 0) {
          Thread.sleep(PAUSE);
        }
      }
    } catch (InterruptedException | RuntimeException e) {
      failure = e;
    }
  }

  private void put(String key, String value) {
    open.incrementAndGet();
    CompletableFuture<?> _ =
        client
            .put(key, value)
            .whenComplete(
                (_, cause) -> {
                  if (cause == null) {
                    acknowledged.put(key, value);
                  } else {
                    failure = cause;
                  }
                  open.decrementAndGet();
                });
  }
}
