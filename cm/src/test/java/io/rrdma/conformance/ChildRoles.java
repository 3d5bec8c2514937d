package io.rrdma.conformance;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueueAllocator;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.Allocation;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** What a {@link Child} does. Nothing is closed: the JVM's exit, or a sweep, must clear up. */
@SuppressWarnings("MustBeClosedChecker")
final class ChildRoles {
  static final int QUEUE_KEY = 7;
  static final int SLICE_START = 12_288;

  private static final BufferedReader INPUT =
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

  private ChildRoles() {}

  public static void main(String[] arguments) throws IOException {
    try {
      switch (arguments[0]) {
        case "serve" -> serve(Path.of(arguments[1]), arguments[2]);
        case "dial" -> dial(Path.of(arguments[1]), arguments[2]);
        case "member" ->
            member(new Gid(Long.parseLong(arguments[1]), Long.parseLong(arguments[2])));
        case "xrc" -> xrc(Path.of(arguments[1]), XrcDomain.Mode.valueOf(arguments[2]));
        default -> useDefaultMemory();
      }
    } catch (RdmaException e) {
      System.out.println(e.reason() + " " + e.getMessage());
    }
    INPUT.transferTo(Writer.nullWriter());
  }

  static ConnectionManager manager(DriverThread thread, Path directory) {
    return ConnectionManager.open(thread.driver(), new EngineOptions(false, false, directory));
  }

  static Allocation allocate(long bytes, Path directory) {
    Engine shm =
        Engine.all().stream()
            .filter(engine -> engine.scheme().equals("shm"))
            .findAny()
            .orElseThrow();
    return shm.allocate(bytes, new EngineOptions(false, false, directory));
  }

  /** Accepts one connection, and grants two slices of an allocation of which it revokes one. */
  private static void serve(Path directory, String address) {
    BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
    manager(new DriverThread("child"), directory).listen(Address.parse(address), events::add);
    MemorySegment memory = allocate(2L * Side.BYTES, directory).memory();
    System.out.println("listening");
    CmId id = Rig.await(events, CmEvent.ConnectRequest.class).id();
    Side side = new Side(id.device());
    MemorySegment slice = memory.asSlice(SLICE_START, Side.BYTES);
    slice.copyFrom(MemorySegment.ofArray(side.fill(0, Side.BYTES, 1)));
    MemoryRegion granted = side.domain.register(slice, Set.of(MemoryAccess.REMOTE_READ));
    MemoryRegion revoked = side.domain.register(slice, Set.of(MemoryAccess.REMOTE_READ));
    revoked.close();
    id.createQueuePair(side.domain, side.config());
    id.accept(Rig.STRICT);
    System.out.println(granted.address() + " " + granted.remoteKey() + " " + revoked.remoteKey());
  }

  private static void dial(Path directory, String address) {
    BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
    manager(new DriverThread("child"), directory)
        .resolve(Address.parse(address), ConnectOptions.defaults(), events::add);
    throw Rig.await(events, CmEvent.Failed.class).cause();
  }

  private static void member(Gid group) {
    Side side = new Side(Devices.open("shm"));
    side.create(side.config().withType(QueuePair.Type.UD))
        .modify(new Transition.ToDatagrams(1, QUEUE_KEY, 0));
    side.queuePair.attach(group, 0);
    side.receive(1, 0, 100);
    System.out.println("joined");
    side.expect(1, Completion.Kind.RECEIVE);
    System.out.println(side.memory.getString(RoutingHeader.BYTES));
  }

  /** Has a queue in the domain, and answers: "receiver GID QP", "open NUMBER" or "receive". */
  private static void xrc(Path file, XrcDomain.Mode mode) throws IOException {
    Side side = new Side(Devices.open("shm"));
    XrcDomain domain = side.device.openXrcDomain(file, mode);
    SharedReceiveQueue queue = domain.createSharedReceiveQueue(side.domain, side.completions, 4, 1);
    queue.post(new ReceiveRequest().receive(1).segment(side.region, 0, Side.BYTES));
    System.out.println(queue.number());
    for (String line = INPUT.readLine(); line != null; line = INPUT.readLine()) {
      String[] words = line.split(" ", -1);
      switch (words[0]) {
        case "receiver" -> {
          XrcDomain.Receiver receiver = domain.createReceiver();
          Gid sender = new Gid(Long.parseLong(words[1]), Long.parseLong(words[2]));
          Side.connect(receiver::modify, AddressVector.to(sender, 0), Integer.parseInt(words[3]));
          System.out.println(receiver.number());
        }
        case "open" -> System.out.println(domain.openReceiver(Integer.parseInt(words[1])).state());
        default -> {
          Completion received = side.expect(1, Completion.Kind.RECEIVE);
          System.out.println(
              side.memory.getString(0) + " " + received.length() + " " + received.queuePair());
          queue.post(new ReceiveRequest().receive(1).segment(side.region, 0, Side.BYTES));
        }
      }
    }
  }

  private static void useDefaultMemory() {
    Side side = new Side(Devices.open("shm"));
    ProtectionDomain parent =
        side.domain.withAllocator(
            new ShmQueueMemoryTest.Allocator(_ -> new QueueAllocator.UseDefault()));
    parent.createQueuePair(side.config().withDepths(32_768, 1).withMaxInlineBytes(1024));
    System.out.println("created");
  }
}
