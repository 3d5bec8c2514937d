package io.rrdma.verbs.shm;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.MappedFile;
import io.rrdma.verbs.engine.RegionMemory;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.Fabric;
import io.rrdma.verbs.soft.QueuePairContext;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftLink;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts one shm device together from its parts, and passes to each what is for it. */
final class ShmFabric extends Fabric implements PeerPort.Owner {
  private static final ErrorLog ERRORS = new ErrorLog(ShmFabric.class);

  final Port port;
  final SoftDevice device;
  final ShmConnector connector;
  private final DeviceScheduler scheduler;
  private final Directory directory;
  private final Doorway doorway;
  private final Groups groups;
  private final XrcTargets xrc;
  private final FileNotes notes;
  private @Nullable KeyTable keys;
  private boolean closed;

  /** On the driver's thread. */
  ShmFabric(Driver driver, EngineOptions options) {
    Port port = new Port(driver, options);
    super(
        Port.NAME,
        port.address.process() + port.address.port(),
        PortAttributes.LinkLayer.SHARED_MEMORY,
        List.of(new GidEntry(0, port.address.gid(), GidEntry.Type.INFINIBAND, "")),
        EnumSet.allOf(Capability.class));
    this.port = port;
    scheduler = port.scheduler;
    directory = port.directory;
    notes = new FileNotes(port);
    try {
      doorway = new Doorway(port, this);
    } catch (RdmaException e) {
      port.close();
      throw e;
    }
    device = new SoftDevice(scheduler, this, options.adapterTestMode());
    connector = new ShmConnector(port, doorway, device, this::close);
    groups = new Groups(port);
    xrc = new XrcTargets(scheduler, device);
  }

  /** Closes the port and its device, on the driver's thread and without the lock. */
  void close() {
    if (closed) {
      return;
    }
    closed = true;
    scheduler.locked(connector::closeEndpoints);
    xrc.close();
    device.shutDown();
    try (var _ = scheduler.lock()) {
      doorway.close();
      notes.close();
      if (keys != null) {
        keys.mapping.close();
        Directory.remove(directory.keys(port.address));
      }
    }
    port.close();
  }

  @Override
  public void onRecord(PeerPort peer, MemorySegment lane, long at, int word, long ends) {
    int target = (int) ends;
    int source = Layout.source(ends);
    switch (Layout.type(word)) {
      case Layout.SET_UP ->
          connector.onSetUp(peer, target, source, SetUp.decode(payload(lane, at, word)));
      case Layout.XRC_OPEN -> xrc.open(peer, target, source, payload(lane, at, word));
      case Layout.DATAGRAM -> {
        if (target == AddressHandle.MULTICAST_QUEUE_PAIR) {
          Gid group = RoutingHeader.read(lane, at + Layout.EXTENDED_HEADER).destination();
          groups
              .members(group)
              .forEach(member -> DatagramLink.place(member, lane, at, word, source));
        } else {
          DatagramLink.place(device.queuePair(target), lane, at, word, source);
        }
      }
      case Layout.SOURCE_OFFERED -> {
        if (peer.mapped.map(target)) {
          peer.notify(Layout.SOURCE_MAPPED, ends);
        }
      }
      case Layout.SOURCE_MAPPED -> peer.offered.onMapped(target);
      case Layout.SOURCE_FREED -> peer.mapped.unmap(target);
      case Layout.WRITE_PLACED -> {
        ShmLink link = peer.links.get(ends);
        if (link != null) {
          link.onWritePlaced();
        }
      }
      default -> {}
    }
  }

  @Override
  public void onClosed(PeerPort peer, @Nullable RdmaException cause) {
    doorway.forget(peer);
    connector.onPeerClosed(peer, cause);
  }

  @Override
  protected boolean sharesRing(int maxBytes) {
    return maxBytes >= 0 && maxBytes <= Layout.MAX_PAYLOAD && RegionMemory.isGuarded();
  }

  @Override
  protected SoftLink connect(QueuePairContext queuePair, Transition.ToReadyToReceive path) {
    if (queuePair.type == QueuePair.Type.XRC_SEND) {
      return new XrcLink(port, doorway, queuePair, path.peerQueuePair());
    }
    var ends =
        new ShmLink.Ends(
            queuePair.number, path.peerQueuePair(), ShmLink.UNKNOWN_SCOPE, path.minRnrTimer());
    return new ShmLink(doorway.peer(PortAddress.of(path.peer())), queuePair, ends, null);
  }

  @Override
  protected SoftLink datagrams(QueuePairContext queuePair) {
    return new DatagramLink(port.address.gid(), doorway, groups, queuePair);
  }

  @Override
  protected void setMember(Gid group, QueuePairContext queuePair, boolean member) {
    groups.setMember(group, queuePair, member);
  }

  @Override
  protected XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    return ShmXrcDomain.open(port, xrc, file, mode);
  }

  @Override
  protected @Nullable SharedMemory allocationOf(MemorySegment memory) {
    SharedMemory file = SharedMemory.containing(memory);
    return file != null && file.workspace.equals(port.workspace) ? file : null;
  }

  @Override
  protected void onReadable(int key, int scope, MemorySegment memory) {
    SharedMemory file = allocationOf(memory);
    MappedFile mapped = MappedFile.readOnlyAround(memory);
    try {
      if (file != null) {
        keys().add(key, scope, memory, file.number, 0, file.memory().address());
      } else if (mapped != null
          && memory.byteSize() >= FileNotes.MIN_READ_BYTES
          && FileNotes.areUsedIn(port.directory)) {
        int note = notes.numberOf(mapped);
        keys().add(key, scope, memory, KeyTable.NOTED, note, mapped.fileAddress());
      }
    } catch (IOException e) {
      ERRORS.report(
          "The shm directory has no room for keys, so this process serves reads", e.toString());
    }
  }

  @Override
  protected void onRevoked(int key) {
    if (keys != null) {
      keys.remove(key);
    }
  }

  private KeyTable keys() throws IOException {
    if (keys == null) {
      keys = new KeyTable(directory.create(directory.keys(port.address), KeyTable.BYTES));
      doorway.announceKeys();
    }
    return keys;
  }

  private static byte[] payload(MemorySegment lane, long at, int word) {
    return lane.asSlice(at + Layout.EXTENDED_HEADER, Layout.length(word))
        .toArray(ValueLayout.JAVA_BYTE);
  }
}
