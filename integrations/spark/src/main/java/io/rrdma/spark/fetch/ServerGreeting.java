package io.rrdma.spark.fetch;

import static io.rrdma.spark.wire.ShuffleWire.expect;

import io.netty.buffer.Unpooled;
import io.rrdma.spark.wire.Membership;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The client's part in the exchange of proofs that a connection starts with. */
final class ServerGreeting {
  private final Membership membership;
  private final String executorId;
  private byte @Nullable [] expected;

  ServerGreeting(Membership membership, String executorId) {
    this.membership = membership;
    this.executorId = executorId;
  }

  /** Returns whether the server has now proved itself. */
  boolean onRecord(int type, RecordReader in, Postbox postbox) {
    if (expected == null) {
      expect(type == ShuffleWire.CHALLENGE, "a challenge before all else");
      expect(in.nextByte() == ShuffleWire.VERSION, "the same rrdma-spark on all executors");
      byte[] theirs = in.nextBytes(Membership.BYTES);
      byte[] ours = Membership.nonce();
      expected = membership.proof(ShuffleWire.WELCOME, theirs, ours, executorId);
      postbox.post(
          Unpooled.buffer()
              .writeByte(ShuffleWire.HELLO)
              .writeBytes(ours)
              .writeBytes(membership.proof(ShuffleWire.HELLO, theirs, ours, executorId)));
      return false;
    }
    expect(type == ShuffleWire.WELCOME, "a proof before any answer");
    if (!MessageDigest.isEqual(in.nextBytes(Membership.BYTES), expected)) {
      throw new RdmaException(Reason.REJECTED, "The server is not this application's executor");
    }
    return true;
  }
}
