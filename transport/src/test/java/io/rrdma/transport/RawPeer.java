package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.transport.frame.Hello;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A peer on the bare verbs API, which sends whatever bytes a test gives it. */
final class RawPeer implements AutoCloseable {
  static final Hello HELLO = new Hello(1, 0, 64, 1024, 3_600_000, 1 << 20, 4 << 20, 1, Hello.ANY);

  private static final int SLOTS = 64;
  private static final int SLOT_BYTES = 1024;

  private final ConnectionManager manager = ConnectionManager.open();
  private final Queue<CmEvent> events = new ConcurrentLinkedQueue<>();
  private final CmId id;
  private final ProtectionDomain domain;
  private final CompletionQueue completions;
  private final MemoryRegion memory;
  private final QueuePair queuePair;
  private int sent;

  /** What came of the connect. */
  final CmEvent answer;

  RawPeer(Address address, byte[] hello) {
    id =
        manager.resolve(
            address, ConnectOptions.defaults().withTimeout(Await.PATIENCE), events::add);
    nextEvent();
    domain = id.device().allocateProtectionDomain();
    completions = id.device().createCompletionQueue(2 * SLOTS, () -> {});
    memory =
        domain.register(
            Arena.ofAuto().allocate(2 * SLOTS * SLOT_BYTES), Set.of(MemoryAccess.LOCAL_WRITE));
    queuePair = id.createQueuePair(domain, QueuePairConfig.of(completions, SLOTS, SLOTS));
    for (long i = 0; i < SLOTS; i++) {
      queuePair.post(
          new ReceiveRequest().receive(i).segment(memory, (SLOTS + i) * SLOT_BYTES, SLOT_BYTES));
    }
    id.connect(ConnectParameters.defaults().withPrivateData(hello).withRnrRetries(0));
    answer = nextEvent();
  }

  /** A send's bytes: the credits, then each frame. */
  static byte[] send(int credits, byte[]... frames) {
    ByteBuffer out = ByteBuffer.allocate(SLOT_BYTES).order(ByteOrder.LITTLE_ENDIAN).putInt(credits);
    for (byte[] frame : frames) {
      out.put(frame);
    }
    byte[] bytes = new byte[out.position()];
    out.get(0, bytes);
    return bytes;
  }

  /** A frame that claims {@code length} bytes and has these 32-bit words. */
  static byte[] frame(int type, int stream, int length, int... words) {
    ByteBuffer out = ByteBuffer.allocate(8 + 4 * words.length).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(length << 8 | type).putInt(stream).asIntBuffer().put(words);
    return out.array();
  }

  /** Posts the sends as one chain. */
  void post(byte[]... sends) {
    SendRequest next = null;
    for (int i = sends.length - 1; i >= 0; i--) {
      long offset = (long) (sent + i) * SLOT_BYTES;
      memory.memory().asSlice(offset).copyFrom(MemorySegment.ofArray(sends[i]));
      next = new SendRequest().send(i).segment(memory, offset, sends[i].length).next(next);
    }
    sent += sends.length;
    queuePair.post(next);
  }

  CmEvent nextEvent() {
    Await.until("an event comes", () -> !events.isEmpty());
    return events.remove();
  }

  @Override
  public void close() {
    queuePair.close();
    completions.close();
    memory.close();
    domain.close();
    id.close();
    manager.close();
  }
}
