package io.rrdma.verbs.shm;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.GidEntry;
import io.rrdma.verbs.PortAttributes;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.Transition;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.RegionMemory;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.Fabric;
import io.rrdma.verbs.soft.Link;
import io.rrdma.verbs.soft.SoftDevice;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A device's place in the directory, and its peers. */
final class Port implements Fabric {
  static final String NAME = "shm";

  private static final ErrorLog ERRORS = new ErrorLog(Port.class);

  final Driver driver;
  final Workspace workspace;
  final Directory directory;
  final PortAddress address;
  final SoftDevice device;
  final Endpoints endpoints = new Endpoints(this);
  final Groups groups = new Groups(this);
  final XrcTargets xrc = new XrcTargets(this);
  final Upkeep upkeep;
  private final Doorway doorway;
  private final Set<Peer> peers = new HashSet<>();
  private final Map<PortAddress, Peer> routes = new HashMap<>();
  private final AtomicBoolean sweepDue = new AtomicBoolean();
  private @Nullable KeyTable keys;
  private boolean closed;

  /** Opens a port, on the driver's thread. */
  Port(Driver driver, EngineOptions options) {
    RawMemory.requireFlag();
    this.driver = driver;
    workspace = Workspace.acquire(options);
    directory = workspace.directory;
    address = new PortAddress(workspace.id, workspace.nextNumber());
    try {
      doorway = new Doorway(this);
    } catch (RdmaException e) {
      workspace.release();
      throw e;
    }
    device = new SoftDevice(driver, options, this);
    upkeep = new Upkeep(this);
    upkeep.keep(workspace.lockFile(), workspace::restore);
    upkeep.keep(directory.socket(address), doorway::bindAgain);
  }

  /** The rings to another port, which are made at the first call. */
  Peer peer(PortAddress other) {
    Peer peer = routes.get(other);
    if (peer == null) {
      peer = doorway.call(other);
      add(peer);
    }
    return peer;
  }

  void add(Peer peer) {
    peers.add(peer);
    routes.putIfAbsent(peer.address, peer);
    peer.writer.setFlag(Layout.WRITER_HAS_KEYS, keys != null);
    device.activate(peer);
  }

  void onClosed(Peer peer, @Nullable RdmaException cause) {
    peers.remove(peer);
    routes.remove(peer.address, peer);
    endpoints.onPeerClosed(peer, cause);
  }

  /** Clears up after a death, off the loop: freeing a large file takes a while. */
  void sweepSoon() {
    if (sweepDue.compareAndSet(false, true)) {
      var _ =
          BlockingCalls.start(
              () -> {
                sweepDue.set(false);
                Sweeper.sweep(directory);
                return true;
              });
    }
  }

  /** Closes the port and its device, on the driver's thread and without the lock. */
  void close() {
    if (closed) {
      return;
    }
    closed = true;
    upkeep.close();
    device.locked(endpoints::close);
    xrc.close();
    device.destroy();
    device.locked(
        () -> {
          doorway.close();
          List.copyOf(peers).forEach(Peer::leave);
          if (keys != null) {
            keys.mapping.close();
            Directory.remove(directory.keys(address));
          }
        });
    workspace.release();
  }

  @Override
  public String deviceName() {
    return NAME;
  }

  @Override
  public long guid() {
    return address.process() + address.port();
  }

  @Override
  public boolean iwarp() {
    return false;
  }

  @Override
  public boolean supports(Capability capability) {
    return true;
  }

  @Override
  public boolean sharesRing(int maxBytes) {
    return maxBytes <= Layout.MAX_PAYLOAD && RegionMemory.isGuarded();
  }

  @Override
  public PortAttributes port() {
    return new PortAttributes(
        1, PortAttributes.State.ACTIVE, PortAttributes.LinkLayer.SHARED_MEMORY, SoftDevice.MTU, 0);
  }

  @Override
  public List<GidEntry> gids() {
    return List.of(new GidEntry(0, address.gid(), GidEntry.Type.INFINIBAND, ""));
  }

  @Override
  public Link connect(SoftQueuePair queuePair, Transition.ToReadyToReceive path) {
    if (queuePair.config().type() == QueuePair.Type.XRC_SEND) {
      return new XrcLink(this, queuePair, path.peerQueuePair());
    }
    Peer peer = peer(PortAddress.of(path.peer()));
    var ends =
        new Channel.Ends(
            queuePair.number(), path.peerQueuePair(), Channel.UNKNOWN_SCOPE, path.minRnrTimer());
    Channel channel = new Channel(peer, queuePair, ends, null);
    peer.channels.add(channel);
    return channel;
  }

  @Override
  public Link datagrams(SoftQueuePair queuePair) {
    return new DatagramLink(this, queuePair);
  }

  @Override
  public void setMember(Gid group, SoftQueuePair queuePair, boolean member) {
    groups.setMember(group, queuePair, member);
  }

  @Override
  public XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    return ShmXrcDomain.open(this, file, mode);
  }

  @Override
  public void onReadable(int key, int scope, MemorySegment memory) {
    SharedMemory file = SharedMemory.containing(memory);
    if (file == null || !file.workspace.equals(workspace)) {
      return;
    }
    try {
      if (keys == null) {
        keys = new KeyTable(directory.create(directory.keys(address), KeyTable.BYTES));
        peers.forEach(peer -> peer.writer.setFlag(Layout.WRITER_HAS_KEYS, true));
      }
      keys.add(key, scope, memory, file);
    } catch (IOException e) {
      ERRORS.report(
          "The shm directory has no room for keys, so this process serves reads", e.toString());
    }
  }

  @Override
  public void onRevoked(int key) {
    if (keys != null) {
      keys.remove(key);
    }
  }
}
