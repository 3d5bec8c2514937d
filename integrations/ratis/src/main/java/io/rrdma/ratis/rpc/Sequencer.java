package io.rrdma.ratis.rpc;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.proto.RaftProtos.SlidingWindowEntry;
import org.apache.ratis.protocol.exceptions.ResourceUnavailableException;

/**
 * Puts the requests of one stream in the order of their sequence numbers. A client retries each on
 * a timer of its own, so after a failure they come in any order. It marks the oldest as first.
 */
final class Sequencer {
  private static final long UNKNOWN = -1;

  private final int maxEarly;
  private final TreeMap<Long, RaftClientRequestProto> early = new TreeMap<>();
  private long next = UNKNOWN;

  Sequencer(int maxEarly) {
    this.maxEarly = maxEarly;
  }

  /** Returns the requests whose turn has come. Ratis recognizes one that it has seen before. */
  List<RaftClientRequestProto> admit(RaftClientRequestProto request) {
    SlidingWindowEntry entry = request.getRpcRequest().getSlidingWindowEntry();
    if (entry.getIsFirst()) {
      next = Math.max(next, entry.getSeqNum());
    }
    early.put(entry.getSeqNum(), request);
    List<RaftClientRequestProto> ready = new ArrayList<>(1);
    while (!early.isEmpty() && early.firstKey() <= next) {
      next = Math.max(next, early.firstKey() + 1);
      ready.add(early.pollFirstEntry().getValue());
    }
    if (early.size() > maxEarly) {
      throw RatisFailures.toStatus(
          new ResourceUnavailableException(
              "More than " + maxEarly + " requests wait for an earlier one"));
    }
    return ready;
  }
}
