package io.rrdma.netty.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rrdma.transport.Transport;
import io.rrdma.transport.loop.Loop;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/** An event loop's transport, and what the loop's streams share. */
public final class StreamLoop {
  /** A loop that was away for longer may have missed the end of a connection. */
  private static final long AWAY_NS = MILLISECONDS.toNanos(100);

  /** How long a loop that ends waits for peers that take nothing. */
  static final long PATIENCE_NS = SECONDS.toNanos(10);

  /** A stream that the loop must wait for before it ends. */
  interface Lingering {
    void reset();
  }

  public final Transport transport;
  public final Loop loop;
  final ByteViews outgoing = new ByteViews(1024);
  final ByteViews targets = new ByteViews(1);
  final Set<Lingering> streams = new HashSet<>();

  /** Counts the signs that peers take what they are sent. */
  long progress;

  private final Queue<Duty> duties = new ArrayDeque<>();
  private boolean polling;
  private boolean awake;
  private long awakeNs;

  public StreamLoop(Transport transport) {
    this.transport = transport;
    loop = transport.nextLoop();
    ExitWait.install();
  }

  /** Polls, which may sleep for so long, and then does the duties. Returns the work done. */
  public int turn(long timeoutNs) {
    int work;
    polling = true;
    awake = false;
    try {
      work = transport.poll(duties.isEmpty() ? timeoutNs : 0, NANOSECONDS);
    } finally {
      polling = false;
    }
    onAwake();
    // One that is asked for again waits for the next turn, so that no channel starves the others.
    for (int left = duties.size(); left > 0; left--, work++) {
      Duty duty = duties.remove();
      duty.due = false;
      duty.action.run();
    }
    return work;
  }

  public void later(Duty duty) {
    if (!duty.due) {
      duty.due = true;
      duties.add(duty);
      stayAwake();
    }
  }

  /** Keeps a poll that is under way from going back to sleep. */
  public void stayAwake() {
    if (polling) {
      transport.wakeup();
    }
  }

  /** Delivers what closed channels have left, and closes the transport. */
  public void finish() {
    long seen = -1;
    long deadlineNs = 0;
    while (!streams.isEmpty() && !loop.isClosed()) {
      if (seen != progress) {
        seen = progress;
        deadlineNs = System.nanoTime() + PATIENCE_NS;
      }
      long leftNs = deadlineNs - System.nanoTime();
      if (leftNs <= 0) {
        break;
      }
      Thread.interrupted();
      turn(leftNs);
    }
    List.copyOf(streams).forEach(Lingering::reset);
    transport.close();
  }

  /** Notes when this turn's sleep ended. */
  void onAwake() {
    if (!awake) {
      awake = true;
      awakeNs = System.nanoTime();
    }
  }

  /** Whether handlers and tasks have kept the loop from its connections for long. */
  boolean wasAway() {
    onAwake();
    return System.nanoTime() - awakeNs > AWAY_NS;
  }
}
