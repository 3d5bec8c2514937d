package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.testing.Await;
import io.rrdma.testing.Conversation;
import io.rrdma.verbs.Completion;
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
import java.util.Arrays;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Either end of a recorded conversation, on the bare verbs API. Each end's first line is its
 * private data, and each later one a send. It hears only frames, however the product packs them
 * into sends.
 */
final class RecordedWire implements Conversation.Wire, AutoCloseable {
  private static final int SLOTS = 32;
  private static final int SLOT_BYTES = 256;

  // Version 1's numbers, which must not follow a change of the product's constants.
  private static final int CREDIT_BYTES = 4;
  private static final int HEADER_BYTES = 8;
  private static final int PADDING = 8;

  private final ConnectionManager manager = ConnectionManager.open();
  private final Queue<CmEvent> events = new ConcurrentLinkedQueue<>();
  private final ByteBuffer frames = ByteBuffer.allocate(SLOTS * SLOT_BYTES);
  private CmId id;
  private ProtectionDomain domain;
  private CompletionQueue completions;
  private MemoryRegion memory;
  private QueuePair queuePair;
  private boolean accepts;
  private int said;
  private int heard;
  private int framesTaken;

  Address listen(String address) {
    accepts = true;
    return manager.listen(Address.parse(address), events::add).address();
  }

  RecordedWire resolve(Address address) {
    manager.resolve(address, ConnectOptions.defaults().withTimeout(Await.PATIENCE), events::add);
    adopt(((CmEvent.Resolved) nextEvent()).id());
    return this;
  }

  @Override
  public void say(byte[] line) {
    if (said++ > 0) {
      long offset = (long) (SLOTS + said) * SLOT_BYTES;
      memory.memory().asSlice(offset).copyFrom(MemorySegment.ofArray(line));
      queuePair.post(new SendRequest().send(0).segment(memory, offset, line.length));
    } else if (accepts) {
      id.accept(ConnectParameters.defaults().withPrivateData(line).withRnrRetries(0));
      assertEquals(CmEvent.Established.class, nextEvent().getClass());
    } else {
      id.connect(ConnectParameters.defaults().withPrivateData(line).withRnrRetries(0));
    }
  }

  @Override
  public byte[] hear(int expectedBytes) {
    if (heard++ == 0) {
      return Arrays.copyOf(privateData(), expectedBytes);
    }
    Await.until(
        expectedBytes + " bytes of frames come",
        () -> {
          completions.poll(this::onCompletion, 1);
          return frames.position() - framesTaken >= expectedBytes;
        });
    framesTaken += expectedBytes;
    return Arrays.copyOfRange(frames.array(), framesTaken - expectedBytes, framesTaken);
  }

  void disconnect() {
    id.disconnect();
  }

  @Override
  public void close() {
    if (id != null) {
      queuePair.close();
      completions.close();
      memory.close();
      domain.close();
    }
    manager.close();
  }

  private byte[] privateData() {
    return switch (nextEvent()) {
      case CmEvent.ConnectRequest(CmId request, ConnectParameters parameters) -> {
        adopt(request);
        yield parameters.privateData();
      }
      case CmEvent.Established(CmId _, ConnectParameters parameters) -> parameters.privateData();
      case CmEvent.Rejected(CmId _, byte[] data) -> data;
      case CmEvent other -> throw new AssertionError(other);
    };
  }

  private void adopt(CmId own) {
    id = own;
    domain = id.device().allocateProtectionDomain();
    completions = id.device().createCompletionQueue(2 * SLOTS, () -> {});
    memory =
        domain.register(
            Arena.ofAuto().allocate(2 * SLOTS * SLOT_BYTES), Set.of(MemoryAccess.LOCAL_WRITE));
    queuePair = id.createQueuePair(domain, QueuePairConfig.of(completions, SLOTS, SLOTS));
    for (long i = 0; i < SLOTS; i++) {
      queuePair.post(new ReceiveRequest().receive(i).segment(memory, i * SLOT_BYTES, SLOT_BYTES));
    }
  }

  private void onCompletion(Completion completion) {
    assertEquals(Completion.Status.SUCCESS, completion.status());
    if (completion.kind() != Completion.Kind.RECEIVE) {
      return;
    }
    byte[] send =
        memory
            .memory()
            .asSlice(completion.id() * SLOT_BYTES, completion.length())
            .toArray(JAVA_BYTE);
    for (int at = CREDIT_BYTES; at < send.length; ) {
      int word = ByteBuffer.wrap(send).order(ByteOrder.LITTLE_ENDIAN).getInt(at);
      int size = HEADER_BYTES + (word >>> 8);
      if (send[at] != PADDING) {
        frames.put(send, at, size);
      }
      at += size;
    }
  }

  private CmEvent nextEvent() {
    Await.until("an event comes", () -> !events.isEmpty());
    return events.remove();
  }
}
