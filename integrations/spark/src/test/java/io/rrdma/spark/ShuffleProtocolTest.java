package io.rrdma.spark;

import static io.rrdma.spark.ScriptedPeer.typed;
import static io.rrdma.spark.TestCluster.IWARP;
import static io.rrdma.spark.TestCluster.SERVER;
import static io.rrdma.spark.wire.ShuffleWire.ASK;
import static io.rrdma.spark.wire.ShuffleWire.BYTES;
import static io.rrdma.spark.wire.ShuffleWire.CHALLENGE;
import static io.rrdma.spark.wire.ShuffleWire.DONE;
import static io.rrdma.spark.wire.ShuffleWire.FAILED;
import static io.rrdma.spark.wire.ShuffleWire.GRANT;
import static io.rrdma.spark.wire.ShuffleWire.HELLO;
import static io.rrdma.spark.wire.ShuffleWire.WELCOME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.node.ShuffleNode;
import io.rrdma.spark.wire.BlockRange;
import io.rrdma.spark.wire.Figure;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What each end does with a peer that breaks the rules, or goes away. */
class ShuffleProtocolTest {
  private static final String FIRST = TestBlocks.name(0, 0);

  @TempDir Path directory;

  static Stream<Arguments> badAsks() {
    return Stream.of(
        arguments("known type", typed(99)),
        arguments("whole records", typed(ASK).writeInt(0)),
        arguments("not negative", ask(0, 1, -1)),
        arguments("a shuffle block", ask(-1, 1, 0)),
        arguments("a shuffle block", ask(1, 1, 0)),
        arguments("a free slot", ask(0, 1, 0).writeBytes(ask(0, 1, 0))),
        arguments("a granted slot", typed(DONE).writeByte(3)));
  }

  static Stream<Arguments> badAnswers() {
    return Stream.of(
        arguments("known type", typed(99).writeByte(0)),
        arguments("an ask for each", piece(BYTES, 1, 4, 4).writeInt(0)),
        arguments("whole records", piece(BYTES, 0, 8, 8).writeInt(0)),
        arguments("whole records", typed(FAILED).writeByte(0).writeIntLE(-1)),
        arguments("within its block", piece(BYTES, 0, 2, 4).writeInt(0)),
        arguments("within its block", piece(BYTES, 0, 4, 0)),
        arguments("within its block", piece(BYTES, 0, -1, -1)),
        arguments("within its block", piece(GRANT, 0, 1L << 40, 1 << 30).writeZero(24)),
        arguments("a remote region", piece(GRANT, 0, 4, 4).writeZero(24)));
  }

  @ParameterizedTest
  @MethodSource
  void badAsks(String rule, ByteBuf message) throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      cluster.server();
      Map<String, byte[]> blocks = cluster.blocks.write(0, 1 << 20);
      peer.transport.connect(cluster.addresses.get(SERVER), peer);
      peer.proveAsClient();
      peer.send(message);
      assertTrue(peer.end().getMessage().contains(rule), peer.end()::toString);
      TestFetch.check(cluster.client(), blocks);
    }
  }

  @ParameterizedTest
  @MethodSource
  void badAnswers(String rule, ByteBuf message) throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      TestFetch fetch = fetchFrom(peer, cluster);
      peer.proveAsServer(WELCOME);
      peer.next(ASK);
      peer.send(message);
      fetch.failure(FIRST, rule);
    }
  }

  @Test
  void aServerThatOnlyEchoesTheProofIsNotBelieved() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      TestFetch fetch = fetchFrom(peer, cluster);
      peer.proveAsServer(HELLO);
      fetch.failure(FIRST, "not this application's executor");
    }
  }

  @Test
  void nothingIsServedBeforeTheProof() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      cluster.server();
      cluster.blocks.write(0, 100);
      peer.transport.connect(cluster.addresses.get(SERVER), peer);
      peer.next(CHALLENGE);
      peer.send(ask(0, 1, 0));
      assertEquals(Reason.PROTOCOL_VIOLATION, peer.end().reason());
      assertTrue(peer.messages.isEmpty());
    }
  }

  @Test
  void aClientThatProvesNothingIsDismissed() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      cluster.server(
          "spark.network.timeout=1s",
          "transport.heartbeatTimeout=1min",
          "transport.connectTimeout=1min");
      peer.transport.connect(cluster.addresses.get(SERVER), peer);
      assertTrue(peer.end().getMessage().contains("No proof"), peer.end()::toString);
    }
  }

  @Test
  void anAskBeyondItsBlockGetsNoBytesOfTheNext() throws Exception {
    try (TestCluster cluster = new TestCluster(IWARP, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      cluster.server();
      cluster.blocks.write(0, 100, 100);
      peer.transport.connect(cluster.addresses.get(SERVER), peer);
      peer.proveAsClient();
      peer.send(ask(0, 1, 101));
      peer.next(FAILED);
    }
  }

  @ParameterizedTest
  @MethodSource("io.rrdma.testing.TestEngine#all")
  void aGrantKeepsItsFileMappedUntilItsPeerDies(TestEngine engine) throws Exception {
    try (TestCluster cluster = new TestCluster(engine, directory);
        ScriptedPeer peer = new ScriptedPeer()) {
      ShuffleNode server = cluster.server();
      cluster.blocks.write(0, 1 << 20);
      peer.transport.connect(cluster.addresses.get(SERVER), peer);
      peer.proveAsClient();
      peer.send(ask(0, 1, 0));
      peer.next(GRANT);
      server.drop(TestBlocks.SHUFFLE);
      assertEquals(1, server.figures().get(Figure.GRANTS));
      assertEquals(1, server.figures().get(Figure.MAPPINGS));

      peer.connection.get().abort(new RdmaException(Reason.CANCELLED, "It dies"));
      TestCluster.await(server, Figure.MAPPINGS, 0);
      TestCluster.await(server, Figure.CONNECTIONS, 0);
    }
  }

  private static TestFetch fetchFrom(ScriptedPeer peer, TestCluster cluster) {
    String address = peer.transport.listen(IWARP.newAddress(), peer).address().toString();
    cluster.addresses.put(SERVER, address);
    return new TestFetch(cluster.client(), List.of(FIRST));
  }

  private static ByteBuf ask(int start, int end, long offset) {
    ByteBuf ask = typed(ASK).writeByte(0).writeBoolean(true);
    new BlockRange(TestBlocks.SHUFFLE, 0, start, end).write(ask);
    return ask.writeLongLE(offset);
  }

  private static ByteBuf piece(int type, int slot, long blockLength, int length) {
    return typed(type).writeByte(slot).writeLongLE(blockLength).writeLongLE(0).writeIntLE(length);
  }
}
