package io.rrdma.ratis.rpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.reactor.CallException;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.protocol.exceptions.ResourceUnavailableException;
import org.apache.ratis.util.ProtoUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class SequencerTest {
  private final Sequencer sequencer = new Sequencer(2);

  @Test
  void requestsWaitForTheFirstAndForEachGap() {
    assertEquals(List.of(), admit(6, false));
    assertEquals(List.of(), admit(8, false));
    assertEquals(List.of(5L, 6L), admit(5, true));
    assertEquals(List.of(7L, 8L), admit(7, false));
  }

  @Test
  void aRepeatPassesAndALaterFirstSkipsWhatAnotherServerAnswered() {
    assertEquals(List.of(1L), admit(1, true));
    assertEquals(List.of(2L), admit(2, false));
    assertEquals(List.of(1L), admit(1, true));
    assertEquals(List.of(3L), admit(3, false));
    assertEquals(List.of(50L), admit(50, true));
    assertEquals(List.of(51L), admit(51, false));
  }

  @Test
  void tooManyEarlyRequestsAreRefusedForARetry() {
    admit(2, false);
    admit(3, false);
    assertInstanceOf(
        ResourceUnavailableException.class,
        RatisFailures.toRatis(assertThrows(CallException.class, () -> admit(4, false))));
  }

  private List<Long> admit(long number, boolean first) {
    var header =
        RaftRpcRequestProto.newBuilder()
            .setSlidingWindowEntry(ProtoUtils.toSlidingWindowEntry(number, first));
    return sequencer
        .admit(RaftClientRequestProto.newBuilder().setRpcRequest(header).build())
        .stream()
        .map(request -> request.getRpcRequest().getSlidingWindowEntry().getSeqNum())
        .toList();
  }
}
