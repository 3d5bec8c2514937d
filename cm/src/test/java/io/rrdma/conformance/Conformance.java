package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives each test a new RC connection, on every engine. The client sends first, as iWARP needs. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.testing.TestEngine#all")
abstract class Conformance {
  @Parameter TestEngine engine;
  Rig rig;
  Side client;
  Side server;

  @BeforeEach
  void connect() {
    rig = new Rig(engine);
    rig.connect(Rig.STRICT, Side::config);
    client = rig.client;
    server = rig.server;
  }

  @AfterEach
  void closeEverything() {
    rig.close();
  }

  static void assertRefused(Reason reason, Executable call) {
    assertEquals(reason, assertThrows(RdmaException.class, call).reason());
  }

  void assumeCapability(Capability capability) {
    assumeTrue(client.queuePair.supports(capability), engine + " lacks " + capability);
  }

  AddressVector way(Side from, Side to) {
    InetAddress address = isSoftware() ? null : InetAddress.ofLiteral(engine.host());
    return AddressVector.to(to.gid(address).gid(), from.gid(address).index())
        .withPort(from.port)
        .withLid(to.device.port(to.port).lid());
  }

  /** Gives both sides new queue pairs, connected by hand. */
  void connectByHand(Function<Side, QueuePairConfig> config) {
    assumeCapability(Capability.MANUAL_CONNECTION);
    client.create(config.apply(client));
    server.create(config.apply(server));
    Side.connect(client.queuePair::modify, way(client, server), server.queuePair.number());
    Side.connect(server.queuePair::modify, way(server, client), client.queuePair.number());
  }

  boolean isSoftware() {
    return !engine.scheme().equals("rdma");
  }

  /** Sends an empty message behind the client's requests, and waits until the server has it. */
  void settle() {
    server.receive(999, 0, 1);
    client.send(999, 0, 0);
    server.expect(999, Completion.Kind.RECEIVE);
  }
}
