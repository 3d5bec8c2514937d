package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftLink;
import io.rrdma.verbs.soft.SoftMessage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An {@code XRC_SEND} queue pair's way to the queues of a domain: a link for each. */
final class XrcLink implements SoftLink, ShmLink.Owner {
  /** A receiver whose last holder was killed cannot say so, so its files are looked for. */
  private static final long RECHECK_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Directory directory;
  private final PortAddress address;
  private final Doorway doorway;
  private final QueuePairContext queuePair;
  private final String receiverPrefix;
  private final Map<Integer, ShmLink> links = new HashMap<>();
  private @Nullable Mapping receiver;
  private String domain = "";
  private long checkedNs;
  private @Nullable ShmLink current;

  XrcLink(Port port, Doorway doorway, QueuePairContext queuePair, int receiver) {
    directory = port.directory;
    address = port.address;
    this.doorway = doorway;
    this.queuePair = queuePair;
    receiverPrefix = XrcFiles.RECEIVER + receiver + "_";
  }

  @Override
  public boolean send(SoftMessage message) {
    MemorySegment state = receiverState();
    if (state == null || !XrcReceiver.accepts(state, address, queuePair.number)) {
      queuePair.fail(SoftFault.NO_ANSWER);
      return false;
    }
    ShmLink link = links.computeIfAbsent(message.remoteQueue, number -> open(number, state));
    if (link == null) {
      queuePair.fail(SoftFault.BAD_REQUEST);
      return false;
    }
    if (!link.equals(current)) {
      flush();
      current = link;
    }
    return link.send(message);
  }

  @Override
  public void flush() {
    if (current != null) {
      current.flush();
    }
  }

  @Override
  public void stop(@Nullable SoftFault fault) {
    for (ShmLink link : links.values()) {
      link.stop(fault);
      link.tell(Layout.FAULT, SetUp.code(null));
    }
    if (receiver != null) {
      receiver.close();
    }
  }

  @Override
  public void onStopped(@Nullable SoftFault fault) {}

  @Override
  public void onPeerGone(ShmLink link) {
    if (link.equals(current) && queuePair.hasUnfinishedRequests()) {
      queuePair.fail(SoftFault.NO_ANSWER);
    }
  }

  private @Nullable MemorySegment receiverState() {
    if (receiver != null && System.nanoTime() - checkedNs < RECHECK_NS) {
      return receiver.memory;
    }
    for (Path file : XrcFiles.find(directory, receiverPrefix)) {
      try {
        receiver = receiver != null ? receiver : Mapping.openReadOnly(file);
        domain = XrcFiles.field(file, 2);
        checkedNs = System.nanoTime();
        return receiver.memory;
      } catch (IOException e) {
        // That reference has just been closed, and another may remain.
      }
    }
    return null;
  }

  private @Nullable ShmLink open(int number, MemorySegment state) {
    List<Path> found = XrcFiles.find(directory, XrcFiles.QUEUE + number + "_" + domain + "_");
    PortAddress holder =
        found.isEmpty() ? null : PortAddress.parse(XrcFiles.field(found.getFirst(), 3));
    if (holder == null) {
      return null;
    }
    PeerPort peer;
    try {
      peer = doorway.peer(holder);
    } catch (RdmaException gone) {
      return null;
    }
    var ends = new ShmLink.Ends(queuePair.number, number, ShmLink.UNKNOWN_SCOPE, 0);
    ShmLink link = new ShmLink(peer, queuePair, ends, this);
    link.tell(Layout.XRC_OPEN, state.asSlice(0, XrcReceiver.TERMS_BYTES).toArray(JAVA_BYTE));
    return link;
  }
}
