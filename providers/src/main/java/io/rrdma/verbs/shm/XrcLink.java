package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.soft.Fault;
import io.rrdma.verbs.soft.Link;
import io.rrdma.verbs.soft.Outbound;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An {@code XRC_SEND} queue pair's way to the queues of a domain: a channel for each. */
final class XrcLink implements Link, Channel.Owner {
  /** A receiver whose last holder was killed cannot say so, so its files are looked for. */
  private static final long RECHECK_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Port port;
  private final SoftQueuePair queuePair;
  private final String receiverPrefix;
  private final Map<Integer, Channel> channels = new HashMap<>();
  private @Nullable Mapping receiver;
  private String domain = "";
  private long checkedNs;
  private @Nullable Channel current;

  XrcLink(Port port, SoftQueuePair queuePair, int receiver) {
    this.port = port;
    this.queuePair = queuePair;
    receiverPrefix = XrcFiles.RECEIVER + receiver + "_";
  }

  @Nullable Channel channel(int sharedQueue) {
    return channels.get(sharedQueue);
  }

  @Override
  public boolean send(Outbound message) {
    MemorySegment state = receiverState();
    if (state == null || !XrcReceiver.accepts(state, port.address, queuePair.number())) {
      queuePair.fail(Fault.NO_ANSWER);
      return false;
    }
    Channel channel =
        channels.computeIfAbsent(message.remoteQueue(), number -> open(number, state));
    if (channel == null) {
      queuePair.fail(Fault.BAD_REQUEST);
      return false;
    }
    if (!channel.equals(current)) {
      flush();
      current = channel;
    }
    return channel.send(message);
  }

  @Override
  public void flush() {
    if (current != null) {
      current.flush();
    }
  }

  @Override
  public void stop(@Nullable Fault fault) {
    for (Channel channel : channels.values()) {
      channel.stop(fault);
      channel.tell(Layout.FAULT, SetUp.code(null));
    }
    if (receiver != null) {
      receiver.close();
    }
  }

  @Override
  public void onStopped(@Nullable Fault fault) {}

  @Override
  public void onPeerGone(Channel channel) {
    if (channel.equals(current) && queuePair.hasUnfinishedRequests()) {
      queuePair.fail(Fault.NO_ANSWER);
    }
  }

  private @Nullable MemorySegment receiverState() {
    if (receiver != null && System.nanoTime() - checkedNs < RECHECK_NS) {
      return receiver.memory;
    }
    for (Path file : XrcFiles.find(port.directory, receiverPrefix)) {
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

  private @Nullable Channel open(int number, MemorySegment state) {
    List<Path> found = XrcFiles.find(port.directory, XrcFiles.QUEUE + number + "_" + domain + "_");
    PortAddress holder =
        found.isEmpty() ? null : PortAddress.parse(XrcFiles.field(found.getFirst(), 3));
    if (holder == null) {
      return null;
    }
    Peer peer;
    try {
      peer = port.peer(holder);
    } catch (RdmaException gone) {
      return null;
    }
    Channel channel =
        new Channel(
            peer,
            queuePair,
            new Channel.Ends(queuePair.number(), number, Channel.UNKNOWN_SCOPE, 0),
            this);
    peer.channels.add(channel);
    channel.tell(Layout.XRC_OPEN, state.asSlice(0, XrcReceiver.TERMS_BYTES).toArray(JAVA_BYTE));
    return channel;
  }
}
