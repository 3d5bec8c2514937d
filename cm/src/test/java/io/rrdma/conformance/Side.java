package io.rrdma.conformance;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.GidChoice;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.PortAttributes.LinkLayer;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.driver.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** One end of a test: a protection domain, a completion queue, registered memory, a queue pair. */
final class Side implements AutoCloseable {
  static final int DEPTH = 16;
  static final int BYTES = 1 << 20;

  final Device device;
  final int port;
  final ProtectionDomain domain;
  final CompletionQueue completions;
  final MemorySegment memory;
  final MemoryRegion region;
  final Semaphore notifications = new Semaphore(0);
  final List<DeviceEvent> events = new CopyOnWriteArrayList<>();
  QueuePair queuePair;

  @SuppressWarnings("MustBeClosedChecker") // By close().
  private final Arena arena = Arena.ofShared();

  private final ArrayDeque<AutoCloseable> owned = new ArrayDeque<>();

  Side(Device device) {
    this(device, 1, false);
  }

  /** The software core reaches lasting memory by a path of its own, so a pair has one of each. */
  Side(Device device, int port, boolean lasting) {
    this.port = port;
    this.device = device;
    own(device.onEvent(events::add));
    domain = own(device.allocateProtectionDomain());
    completions = own(device.createCompletionQueue(16 * DEPTH, notifications::release));
    MemorySegment room = lasting ? RawMemory.allocate(BYTES + 4096) : arena.allocate(BYTES + 4096);
    memory = room.asSlice(-room.address() & 4095, BYTES);
    Set<MemoryAccess> access =
        EnumSet.of(LOCAL_WRITE, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE);
    if (device.supports(Capability.ATOMICS)) {
      access.add(MemoryAccess.REMOTE_ATOMIC);
    }
    region = own(domain.register(memory, access));
  }

  /** Closes {@code resource} with this side, before whatever was made earlier. */
  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  QueuePairConfig config() {
    return QueuePairConfig.of(completions, DEPTH, DEPTH).withMaxSegments(3).withMaxInlineBytes(32);
  }

  /** Registers the first page once more, with only these rights. */
  MemoryRegion page(MemoryAccess... access) {
    return own(domain.register(memory.asSlice(0, 4096), Set.of(access)));
  }

  /** The entry that has this address. Only an Ethernet port's are IP addresses. */
  GidEntry gid(InetAddress address) {
    boolean byAddress = device.port(port).linkLayer() == LinkLayer.ETHERNET;
    return new GidChoice(byAddress ? address : null, null, null)
        .among(device.gids(port))
        .orElseThrow();
  }

  /** Makes a queue pair without a connection manager, which becomes this side's own. */
  QueuePair create(QueuePairConfig config) {
    queuePair = own(domain.createQueuePair(config));
    return queuePair;
  }

  /** Takes a queue pair or an XRC receiver from {@code RESET} to {@code READY_TO_SEND}. */
  static void connect(Consumer<Transition> modify, AddressVector way, int peer) {
    modify.accept(new Transition.ToInit(way.port(), EnumSet.allOf(MemoryAccess.class)));
    modify.accept(new Transition.ToReadyToReceive(way, peer, 1024, 0, 4, 12));
    // Six retries, since Soft-RoCE takes seven to mean for ever.
    modify.accept(new Transition.ToReadyToSend(0, 14, 6, 0, 4));
  }

  long address(long offset) {
    return region.address() + offset;
  }

  int key() {
    return region.remoteKey();
  }

  void receive(long id, long offset, int length) {
    queuePair.post(new ReceiveRequest().receive(id).segment(region, offset, length));
  }

  SendRequest sendOf(long id, long offset, int length) {
    return new SendRequest().send(id).segment(region, offset, length);
  }

  void send(long id, long offset, int length) {
    queuePair.post(sendOf(id, offset, length));
  }

  /** Fills a range with bytes that depend on the seed, and returns them. */
  byte[] fill(long offset, int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    memory.asSlice(offset, length).copyFrom(MemorySegment.ofArray(bytes));
    return bytes;
  }

  byte[] bytes(long offset, int length) {
    return memory.asSlice(offset, length).toArray(JAVA_BYTE);
  }

  Completion next() {
    return next(completions);
  }

  static Completion next(CompletionQueue queue) {
    List<Completion> found = new ArrayList<>();
    Await.until("a completion comes", () -> queue.poll(c -> found.add(c.copy()), 1) > 0);
    return found.getFirst();
  }

  Completion expect(long id, Status status) {
    Completion completion = next();
    assertEquals(id + " " + status, completion.id() + " " + completion.status());
    return completion;
  }

  Completion expect(long id, Completion.Kind kind) {
    Completion completion = expect(id, Status.SUCCESS);
    assertEquals(kind, completion.kind());
    return completion;
  }

  void expectNothing() {
    assertEquals(0, completions.poll(_ -> {}, 1), "completions");
  }

  void awaitError() {
    Await.until("the queue pair fails", () -> queuePair.state() == QueuePair.State.ERROR);
  }

  void awaitEvent(DeviceEvent.Type type) {
    Await.until(type + " is raised", () -> events.stream().anyMatch(e -> e.type() == type));
  }

  void awaitNotification() {
    Await.until("a notification comes", notifications::tryAcquire);
  }

  @Override
  public void close() {
    try {
      while (!owned.isEmpty()) {
        owned.pop().close();
      }
    } catch (Exception e) {
      throw new AssertionError("Closing in the verbs order failed", e);
    }
    arena.close();
  }
}
