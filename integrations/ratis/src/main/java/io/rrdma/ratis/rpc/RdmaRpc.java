package io.rrdma.ratis.rpc;

import io.rrdma.cm.Address;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.transport.Transport;
import io.rrdma.transport.tls.TlsSettings;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.client.ClientFactory;
import org.apache.ratis.client.RaftClientRpc;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The RPC type. A {@code RaftPeer}'s address is then an address of any engine. The system
 * properties under {@code rrdma.transport.} apply.
 */
public final class RdmaRpc implements RpcType, ServerFactory, ClientFactory {
  /** Where a server listens. */
  public static final String ADDRESS_KEY = "raft.rdma.server.address";

  /** The longest message, which must hold a snapshot's chunk. The default is 64MB. */
  public static final String MESSAGE_SIZE_MAX_KEY = "raft.rdma.message.size.max";

  /**
   * Ratis blocks, even in its asynchronous methods, so it never runs on a loop. Reactor's elastic
   * scheduler would interrupt a cancelled call, and that closes the file that it was writing.
   */
  static final Executor THREADS =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("rrdma-ratis-", 0).daemon().factory());

  static final Scheduler SCHEDULER = Schedulers.fromExecutor(THREADS);

  public RdmaRpc() {}

  /** Chooses this type for a client. */
  public static void useForClient(RaftProperties properties) {
    RaftConfigKeys.Rpc.setType(properties, new RdmaRpc());
  }

  /**
   * Chooses this type for a server.
   *
   * @throws io.rrdma.verbs.RdmaException if the address is malformed
   */
  public static void useForServer(RaftProperties properties, String address) {
    useForClient(properties);
    properties.set(ADDRESS_KEY, Address.parse(address).toString());
  }

  /** Ratis finds a type that is not its own by its class's name. */
  @Override
  public String name() {
    return RdmaRpc.class.getName();
  }

  @Override
  public RpcFactory newFactory(@Nullable Parameters parameters) {
    return this;
  }

  @Override
  public RpcType getRpcType() {
    return this;
  }

  @Override
  public RaftServerRpc newRaftServerRpc(RaftServer server) {
    return new ServerRpc(this, server);
  }

  @Override
  public RaftClientRpc newRaftClientRpc(ClientId clientId, RaftProperties properties) {
    return new ClientRpc(properties);
  }

  static Transport newTransport(RaftProperties properties) {
    TlsSettings.refuseIgnored(System.getProperties());
    return RdmaFlux.transportBuilder()
        .properties(System.getProperties())
        .maxMessageBytes(maxMessageBytes(properties))
        .build();
  }

  static int maxMessageBytes(RaftProperties properties) {
    return properties
        .getSizeInBytes(MESSAGE_SIZE_MAX_KEY, SizeInBytes.valueOf("64MB"))
        .getSizeInt();
  }

  static Duration duration(TimeDuration time) {
    return Duration.of(time.getDuration(), time.getUnit().toChronoUnit());
  }
}
