package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.engine.SharedRing;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import org.agrona.concurrent.UnsafeBuffer;

/** A queue pair with a completion queue of its own, whose sends each carry a number. */
final class RingEnd implements Endpoint.Events {
  static final long ID = 77;

  final Endpoint endpoint;
  final ProtectionDomain domain;
  final CompletionQueue completions;
  final MemoryRegion region;
  final QueuePair queuePair;
  final List<String> events = new ArrayList<>();
  int notifications;

  /** {@code terms} is null for an end that posts its receives. */
  RingEnd(Endpoint endpoint, SharedRing.Terms terms) {
    this.endpoint = endpoint;
    endpoint.observe(this);
    domain = endpoint.device().allocateProtectionDomain();
    completions = endpoint.device().createCompletionQueue(8192, () -> notifications++);
    region = domain.register(RawMemory.allocate(64 * 1024), EnumSet.allOf(MemoryAccess.class));
    queuePair =
        endpoint.createQueuePair(
            domain, QueuePairConfig.of(completions, 64, 8).withMaxInlineBytes(1024));
    if (terms != null) {
      assertTrue(source().shareRing(terms));
      assertNull(ring());
    }
  }

  /** Bytes that no send of another number has. */
  static byte[] bytesOf(int number, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(number).nextBytes(bytes);
    return bytes;
  }

  static void write(long room, int number, int length) {
    new UnsafeBuffer(room, length).putBytes(0, bytesOf(number, length));
  }

  SharedRing.Source source() {
    return (SharedRing.Source) queuePair;
  }

  SharedRing ring() {
    return source().ring();
  }

  boolean trySend(int number, int length) {
    long room = ring().claim(length);
    if (room != SharedRing.NO_ROOM) {
      write(room, number, length);
      ring().post();
    }
    return room != SharedRing.NO_ROOM;
  }

  void send(int number, int length) {
    assertTrue(trySend(number, length), "there is room");
  }

  /** A send for the queue pair. Up to 1 KiB, the region is free again once it is posted. */
  SendRequest requestOf(int number, int length) {
    region.memory().copyFrom(MemorySegment.ofArray(bytesOf(number, length)));
    SendRequest request = new SendRequest().send(number).segment(region, 0, length).unsignalled();
    return length <= 1024 ? request.inline() : request;
  }

  /** The next completion, or null. */
  Completion poll() {
    List<Completion> found = new ArrayList<>();
    completions.poll(completion -> found.add(completion.copy()), 1);
    return found.isEmpty() ? null : found.getFirst();
  }

  void assertHolds(Completion arrival, int number, int length) {
    assertEquals(
        List.of(ID, Status.SUCCESS, Completion.Kind.RECEIVE, queuePair.number(), length),
        List.of(
            arrival.id(), arrival.status(), arrival.kind(), arrival.queuePair(), arrival.length()));
    byte[] found = new byte[length];
    ring().memory().get(arrival.immediate(), found);
    assertArrayEquals(bytesOf(number, length), found, "send " + number);
  }

  void release(Completion arrival) {
    ring().release(1);
  }

  @Override
  public void onResolved() {}

  @Override
  public void onEstablished(Handshake handshake) {
    events.add("established");
  }

  @Override
  public void onRejected(byte[] privateData) {
    events.add("rejected");
  }

  @Override
  public void onFailed(RdmaException cause) {
    events.add("failed");
  }

  @Override
  public void onDisconnected(RdmaException cause) {
    events.add("disconnected " + (cause == null ? "" : cause.getMessage()));
  }
}
