package io.rrdma.ratis.rpc;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.reactor.RdmaServer;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.ratis.client.RaftClientConfigKeys;
import org.apache.ratis.client.impl.ClientProtoUtils;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.RaftClientReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.exceptions.ResourceUnavailableException;
import org.apache.ratis.protocol.exceptions.TimeoutIOException;
import org.apache.ratis.util.TimeDuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** What Ratis is told when a call fails. The server here does what each request's text says. */
@Tag("host")
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class FailuresTest {
  private static final RaftPeerId LEADER = RaftPeerId.valueOf("s1");

  private final AtomicInteger ignored = new AtomicInteger();
  private final RdmaServer server;
  private ClientRpc rpc;
  private long callId;

  FailuresTest(String engine) {
    server =
        RdmaServer.builder()
            .onRequest(RaftRoutes.UNORDERED, request -> answer(request))
            .onDuplex(RaftRoutes.ORDERED, requests -> requests.flatMap(this::answer))
            .bind(TestEngine.parse(engine).newAddress())
            .block(PATIENCE);
    rpc = newRpc(PATIENCE.toMillis());
  }

  @AfterEach
  void close() {
    rpc.close();
    server.close();
  }

  @Test
  void aRefusedConnectionIsAConnectException() {
    server.drain().block(PATIENCE);
    assertTrue(rpc.shouldReconnect(assertEachWayFails(ConnectException.class, "answer")));
  }

  @Test
  void aLostConnectionIsASocketException() {
    List<CompletableFuture<RaftClientReply>> calls =
        ways().stream().map(way -> way.apply(request("ignore"))).toList();
    Await.until("the server has both", () -> ignored.get() == 2);
    server.close();
    calls.forEach(call -> assertEquals(SocketException.class, failure(call).getClass()));
  }

  @Test
  void silenceIsATimeout() {
    rpc.close();
    rpc = newRpc(100);
    assertTrue(rpc.shouldReconnect(assertEachWayFails(TimeoutIOException.class, "ignore")));
  }

  @Test
  void theServersExceptionKeepsItsClassAndTheNextCallWorks() throws IOException {
    assertTrue(
        assertEachWayFails(ResourceUnavailableException.class, "refuse")
            .getMessage()
            .contains("too busy"));
    assertEachWayWorks();
  }

  @Test
  void theSystemPropertiesTurnTlsOnAndAPlainServerIsNotCalled() {
    rpc.close();
    System.setProperty("rrdma.transport.tlsJvmDefaults", "true");
    try {
      rpc = newRpc(PATIENCE.toMillis());
    } finally {
      System.clearProperty("rrdma.transport.tlsJvmDefaults");
    }
    Throwable failure = assertEachWayFails(SocketException.class, "ignore");
    assertTrue(failure.getMessage().contains("requires TLS"), failure.getMessage());
    assertEquals(0, ignored.get());
  }

  private Throwable assertEachWayFails(Class<? extends Throwable> type, String text) {
    ways().forEach(way -> assertInstanceOf(type, failure(way.apply(request(text)))));
    return assertThrows(type, () -> rpc.sendRequest(request(text)));
  }

  private void assertEachWayWorks() throws IOException {
    ways().forEach(way -> assertTrue(way.apply(request("answer")).join().isSuccess()));
    assertTrue(rpc.sendRequest(request("answer")).isSuccess());
  }

  private List<Function<RaftClientRequest, CompletableFuture<RaftClientReply>>> ways() {
    return List.of(rpc::sendRequestAsync, rpc::sendRequestAsyncUnordered);
  }

  private Mono<RaftClientReplyProto> answer(RaftClientRequestProto request) {
    return switch (request.getMessage().getContent().toStringUtf8()) {
      case "ignore" ->
          Mono.<RaftClientReplyProto>never().doOnSubscribe(_ -> ignored.incrementAndGet());
      case "refuse" ->
          Mono.error(RatisFailures.toStatus(new ResourceUnavailableException("too busy")));
      default ->
          Mono.just(
              ClientProtoUtils.toRaftClientReplyProto(
                  RaftClientReply.newBuilder()
                      .setRequest(ClientProtoUtils.toRaftClientRequest(request))
                      .setSuccess()
                      .build()));
    };
  }

  private ClientRpc newRpc(long timeoutMs) {
    RaftProperties properties = new RaftProperties();
    RaftClientConfigKeys.Rpc.setRequestTimeout(
        properties, TimeDuration.valueOf(timeoutMs, TimeUnit.MILLISECONDS));
    ClientRpc made = new ClientRpc(properties);
    made.addRaftPeers(
        List.of(
            RaftPeer.newBuilder().setId(LEADER).setAddress(server.address().toString()).build()));
    return made;
  }

  private RaftClientRequest request(String text) {
    return RaftClientRequest.newBuilder()
        .setClientId(ClientId.randomId())
        .setLeaderId(LEADER)
        .setGroupId(RaftGroupId.randomId())
        .setCallId(++callId)
        .setMessage(Message.valueOf(text))
        .setType(RaftClientRequest.writeRequestType())
        .build();
  }

  private static Throwable failure(CompletableFuture<?> call) {
    return assertThrows(CompletionException.class, call::join).getCause();
  }
}
