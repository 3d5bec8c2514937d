package io.rrdma.spark.fetch;

import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Transport;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.apache.spark.ExecutorDeadException;
import org.jspecify.annotations.Nullable;

/**
 * One connection to an executor, from the look-up of its address to its end, which fails every
 * block that is left. Any thread may call {@link #open} and {@link #add}, and the rest runs on one
 * loop.
 */
final class ExecutorLink implements ConnectionHandler {
  private static final int CHECKS_PER_TIMEOUT = 4;

  private final ShuffleCommons commons;
  private final ReadBuffers buffers;
  private final String executorId;
  private final Consumer<ExecutorLink> onEnd;
  private final ServerGreeting greeting;
  private final Loop loop;
  private final ReadyTask advance = ReadyTask.of(this::advance);
  private final Runnable onLoopEnd = this::endWithLoop;
  private final Queue<BlockFetch> added = new ConcurrentLinkedQueue<>();
  private final Deque<BlockFetch> waiting = new ArrayDeque<>();
  private @Nullable Postbox postbox;
  private @Nullable LoopTimer watch;
  private @Nullable PieceSlots slots;
  private int silentChecks;
  private boolean aborted;
  private volatile @Nullable Throwable endCause;

  ExecutorLink(
      ShuffleCommons commons,
      ReadBuffers buffers,
      String executorId,
      Consumer<ExecutorLink> onEnd) {
    this.commons = commons;
    this.buffers = buffers;
    this.executorId = executorId;
    this.onEnd = onEnd;
    greeting = new ServerGreeting(commons.membership(), executorId);
    loop = commons.transport().nextLoop();
  }

  void open(String host, CompletionStage<Optional<String>> lookUp) {
    loop.onFinish(onLoopEnd);
    if (loop.isClosed()) {
      endCause = lost(null);
      return;
    }
    var _ = lookUp.whenCompleteAsync((address, error) -> connect(host, address, error), loop);
  }

  void add(List<BlockFetch> fetches) {
    added.addAll(fetches);
    loop.schedule(advance);
    Throwable cause = endCause;
    if (cause != null) {
      failAdded(cause);
    }
  }

  @Override
  public void onConnected(Connection connection) {
    commons.figures().add(Figure.CONNECTIONS, 1);
    postbox = new Postbox(connection);
    watch = loop.timer(() -> checkProgress(connection));
    checkProgress(connection);
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    RecordReader in = new RecordReader(buffer, offset, length);
    Postbox out = Objects.requireNonNull(postbox);
    try {
      while (!aborted && in.hasMore()) {
        if (slots != null) {
          slots.onRecord(in.nextByte(), in);
        } else if (greeting.onRecord(in.nextByte(), in, out)) {
          slots = new PieceSlots(commons, buffers, connection, out, waiting, f -> add(List.of(f)));
        }
      }
    } catch (RdmaException e) {
      aborted = true;
      connection.abort(e);
    }
    onProgress();
  }

  @Override
  public void onWritable(Connection connection) {
    Objects.requireNonNull(postbox).drain();
    loop.schedule(advance);
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    Objects.requireNonNull(slots).onRead((int) token, null);
    onProgress();
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    Objects.requireNonNull(slots).onRead((int) token, cause);
    onProgress();
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    if (postbox != null) {
      postbox.discard();
      Objects.requireNonNull(watch).cancel();
      commons.figures().add(Figure.CONNECTIONS, -1);
    }
    if (slots != null) {
      slots.close();
      slots = null;
    }
    end(lost(cause));
  }

  private void connect(String host, Optional<String> address, @Nullable Throwable error) {
    if (error != null) {
      end(new IOException("The driver did not say where executor " + executorId + " is", error));
    } else if (address.isEmpty()) { // This is no IOException, so Spark does not retry.
      end(new ExecutorDeadException("The driver has no executor " + executorId + " any more"));
    } else {
      try {
        Transport transport = commons.transport();
        transport.connect(address.get(), transport.tls().withDefaultServerName(host), this);
      } catch (RuntimeException e) {
        end(lost(e));
      }
    }
  }

  private void onProgress() {
    silentChecks = 0;
    loop.schedule(advance);
  }

  private void advance() {
    if (slots != null) {
      for (BlockFetch fetch; (fetch = added.poll()) != null; ) {
        if (fetch.received > 0) {
          waiting.addFirst(fetch); // It holds memory, and Spark can use none of it yet.
        } else {
          waiting.addLast(fetch);
        }
      }
      slots.advance();
    }
  }

  /** Heartbeats do not show a peer whose loop runs while its disk hangs. */
  private void checkProgress(Connection connection) {
    silentChecks = slots != null && slots.isIdle() ? 0 : silentChecks + 1;
    if (silentChecks > CHECKS_PER_TIMEOUT) {
      long limitMs = commons.timeout().toMillis();
      connection.abort(new RdmaException(Reason.TIMED_OUT, "No answer for " + limitMs + " ms"));
    } else {
      Objects.requireNonNull(watch).set(commons.timeout().toNanos() / CHECKS_PER_TIMEOUT);
    }
  }

  private IOException lost(@Nullable Throwable cause) {
    String why = cause == null ? "it was closed" : cause.getMessage();
    return new IOException("No connection to executor " + executorId + ": " + why, cause);
  }

  private void endWithLoop() {
    end(lost(null));
  }

  private void end(Throwable cause) {
    loop.forgetOnFinish(onLoopEnd);
    onEnd.accept(this);
    endCause = cause;
    waiting.forEach(fetch -> fetch.fail(cause));
    waiting.clear();
    failAdded(cause);
  }

  private void failAdded(Throwable cause) {
    for (BlockFetch fetch; (fetch = added.poll()) != null; ) {
      fetch.fail(cause);
    }
  }
}
