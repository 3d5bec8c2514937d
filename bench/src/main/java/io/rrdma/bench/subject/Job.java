package io.rrdma.bench.subject;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * One subject under one workload.
 *
 * @param engine the scheme of the address, or empty for a peer
 * @param depth the most operations in flight
 * @param rate requests a second, for a workload that is scheduled
 * @param idleConnections how many other connections the server holds meanwhile
 * @param build the folder of jars that hold the library to measure, or null for this one
 */
public record Job(
    String subject,
    String engine,
    Workload workload,
    int size,
    int depth,
    long rate,
    int idleConnections,
    @Nullable String build) {
  private static final int MAX_SIZE = 64 << 20;
  private static final int MAX_DEPTH = 4096;
  private static final int MAX_IN_FLIGHT = 256 << 20;
  private static final int MAX_IDLE = 10_000;
  private static final int BULK_SIZE = 1 << 20;
  private static final long BULK_BYTES = 1 << 30;

  public Job {
    require(
        size >= 1 && (size <= MAX_SIZE || workload.cued()), "--size must be from 1 byte to 64 MiB");
    require(depth >= 1 && depth <= MAX_DEPTH, "--depth must be from 1 to " + MAX_DEPTH);
    require(
        (long) size * depth <= MAX_IN_FLIGHT || workload.onCluster(),
        "--size times --depth must be at most 256 MiB");
    require(
        idleConnections >= 0 && idleConnections <= MAX_IDLE,
        "--idle must be from 0 to " + MAX_IDLE);
  }

  public static Job of(String subject, String engine, Workload workload, int size) {
    int bytes = Math.max(1, size);
    int depth =
        switch (workload) {
          case LATENCY, BLOCK, PAUSED, BULK, BULK_BLOCK, LOAN, PIPE, STREAM, POST -> 1;
          case SHUFFLE, FETCH_WAIT -> 1;
          case THREADS -> Math.clamp(MAX_SIZE / bytes, 1, 8);
          case ARRIVALS -> Math.clamp(MAX_SIZE / bytes, 1, 256);
          case READ, WRITE -> Math.clamp((1 << 20) / bytes, 1, 64);
          case PIPELINE -> Math.clamp(MAX_SIZE / bytes, 1, 64);
          case LOAD -> Math.clamp(MAX_SIZE / bytes, 1, 1024);
        };
    return new Job(subject, engine, workload, size, depth, 0, 0, null);
  }

  /** The same work for a peer. */
  public Job forPeer(String peer) {
    return new Job(peer, "", workload, size, depth, rate, 0, null);
  }

  public Job withDepth(int operations) {
    return new Job(subject, engine, workload, size, operations, rate, idleConnections, build);
  }

  public Job withRate(long perSecond) {
    return new Job(subject, engine, workload, size, depth, perSecond, idleConnections, build);
  }

  public Job withIdleConnections(int count) {
    return new Job(subject, engine, workload, size, depth, rate, count, build);
  }

  public Job withBuild(String folder) {
    return new Job(subject, engine, workload, size, depth, rate, idleConnections, folder);
  }

  /** The size of a stream's elements. */
  public int streamSize() {
    return workload.besideBulk() ? BULK_SIZE : size;
  }

  /** The least that the transfer beside the calls moves in one sample. */
  public long bulkBytes() {
    return workload.besideBulk() ? BULK_BYTES : 0;
  }

  /** Names the subject in reports. */
  public String label() {
    return subject
        + (engine.isEmpty() ? "" : " " + engine)
        + (workload == Workload.LOAN ? " " + Sizes.format(size) : "")
        + (idleConnections == 0 ? "" : " +" + idleConnections + " idle")
        + (build == null ? "" : ", other build");
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw CommandFailure.usage(message);
    }
  }
}
