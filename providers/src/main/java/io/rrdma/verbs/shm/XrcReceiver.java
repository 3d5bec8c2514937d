package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePair.State;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.soft.SoftTransitions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A reference to an XRC receiver, whose state is a small file that its holders and senders map. */
@SuppressWarnings("EnumOrdinal") // Layout.VERSION covers the order.
final class XrcReceiver implements XrcDomain.Receiver {
  // What a sender passes on to each queue's port: rights, responder resources, RNR timer, number.
  static final int RIGHTS = 0;
  static final int RESOURCES = RIGHTS + 4;
  static final int RNR_TIMER = RESOURCES + 4;
  static final int NUMBER = RNR_TIMER + 4;
  static final int TERMS_BYTES = NUMBER + 4;

  private static final int PEER_PROCESS = TERMS_BYTES;
  private static final int PEER_PORT = PEER_PROCESS + 8;
  private static final int PEER_QUEUE_PAIR = PEER_PORT + 4;
  private static final int STATE = PEER_QUEUE_PAIR + 4;
  private static final int BYTES = STATE + 4;
  private static final VarHandle INT = JAVA_INT.varHandle();

  private final ShmXrcDomain domain;
  private final Path file;
  private final Mapping mapping;
  private final int number;

  XrcReceiver(ShmXrcDomain domain, Path file) throws IOException {
    this.domain = domain;
    this.file = file;
    mapping = Mapping.open(file);
    number = Integer.parseInt(XrcFiles.field(file, 1));
    domain.members.put(this, this::close);
  }

  static XrcReceiver create(ShmXrcDomain domain, Path file) {
    try {
      return new XrcReceiver(domain, Files.write(file, new byte[BYTES]));
    } catch (IOException e) {
      Directory.remove(file);
      throw XrcFiles.failure(e);
    }
  }

  /** Whether the receiver with this state is ready, and connected to that queue pair. */
  static boolean accepts(MemorySegment shared, PortAddress port, int queuePair) {
    int state = shared.byteSize() < BYTES ? 0 : (int) INT.getAcquire(shared, (long) STATE);
    return (state == State.READY_TO_RECEIVE.ordinal() || state == State.READY_TO_SEND.ordinal())
        && shared.get(JAVA_LONG, PEER_PROCESS) == port.process()
        && shared.get(JAVA_INT, PEER_PORT) == port.port()
        && shared.get(JAVA_INT, PEER_QUEUE_PAIR) == queuePair;
  }

  static Set<MemoryAccess> access(int rights) {
    return Stream.of(MemoryAccess.values())
        .filter(right -> (rights & (1 << right.ordinal())) != 0)
        .collect(Collectors.toSet());
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public synchronized State state() {
    if (!domain.members.containsKey(this)) {
      throw new RdmaException(Reason.CLOSED, "The XRC receiver is closed");
    }
    return State.values()[(int) INT.getAcquire(mapping.memory, (long) STATE)];
  }

  @Override
  public synchronized void modify(Transition transition) {
    State next = SoftTransitions.check(QueuePair.Type.RC, state(), transition);
    MemorySegment shared = mapping.memory;
    if (transition instanceof Transition.ToInit init) {
      shared.set(
          JAVA_INT, RIGHTS, init.access().stream().mapToInt(right -> 1 << right.ordinal()).sum());
    } else if (transition instanceof Transition.ToReadyToReceive path) {
      PortAddress sender = PortAddress.of(path.peer());
      shared.set(JAVA_INT, RESOURCES, path.responderResources());
      shared.set(JAVA_INT, RNR_TIMER, path.minRnrTimer());
      shared.set(JAVA_INT, NUMBER, number);
      shared.set(JAVA_LONG, PEER_PROCESS, sender.process());
      shared.set(JAVA_INT, PEER_PORT, sender.port());
      shared.set(JAVA_INT, PEER_QUEUE_PAIR, path.peerQueuePair());
    }
    INT.setRelease(shared, (long) STATE, next.ordinal());
  }

  @Override
  public synchronized void close() {
    if (domain.members.remove(this) != null) {
      Directory.remove(file);
      if (domain.find(XrcFiles.RECEIVER + number + "_").isEmpty()) {
        INT.setRelease(mapping.memory, (long) STATE, State.RESET.ordinal());
      }
      mapping.close();
    }
  }
}
