package io.rrdma.spark.serve;

import static io.rrdma.spark.wire.ShuffleWire.expect;

import io.netty.buffer.Unpooled;
import io.rrdma.spark.wire.Membership;
import io.rrdma.spark.wire.Postbox;
import io.rrdma.spark.wire.RecordReader;
import io.rrdma.spark.wire.ShuffleCommons;
import io.rrdma.spark.wire.ShuffleWire;
import io.rrdma.transport.Connection;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.security.MessageDigest;
import java.util.BitSet;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** One executor that fetches from this one. All but {@link #work} runs on the connection's loop. */
final class ServedPeer {
  /** So that one batch is read from the disk while another is sent. */
  private static final int MAX_WORKERS = 2;

  /** More than an ask and a release for every slot. */
  private static final int MAX_ARRIVING_BYTES = 64 << 10;

  private static final ErrorLog ERRORS = new ErrorLog(ServedPeer.class);

  final PieceGrants grants;
  private final ShuffleCommons commons;
  private final ShuffleFiles files;
  private final String executorId;
  private final Connection connection;
  private final Postbox postbox;
  private final LoopTimer deadline;
  private final byte[] nonce = Membership.nonce();
  private final BitSet slotsInUse = new BitSet();
  private final Queue<PieceAsk> asks = new ConcurrentLinkedQueue<>();
  private final Queue<AnswerBatch> made = new ConcurrentLinkedQueue<>();
  private final Runnable onMade;
  private int working;
  private boolean admitted;
  private volatile boolean ended;

  ServedPeer(ShuffleCommons commons, ShuffleFiles files, String executorId, Connection connection) {
    this.commons = commons;
    this.files = files;
    this.executorId = executorId;
    this.connection = connection;
    postbox = new Postbox(connection);
    grants = new PieceGrants(commons, connection, postbox, this::askAgain);
    onMade = connection.trigger(this::sendMade);
    deadline =
        connection
            .loop()
            .timer(() -> dismiss(new RdmaException(Reason.TIMED_OUT, "No proof came in time")));
  }

  void challenge() {
    connection.limitArriving(MAX_ARRIVING_BYTES);
    deadline.set(commons.timeout().toNanos());
    postbox.post(
        Unpooled.buffer()
            .writeByte(ShuffleWire.CHALLENGE)
            .writeByte(ShuffleWire.VERSION)
            .writeBytes(nonce));
  }

  void onMessage(RecordReader in) {
    try {
      while (!ended && in.hasMore()) {
        onRecord(in.nextByte(), in);
      }
    } catch (RdmaException e) {
      dismiss(e);
    }
    dispatch();
  }

  void onWritable() {
    postbox.drain();
    dispatch();
  }

  void onClosed() {
    ended = true;
    deadline.cancel();
    asks.clear();
    discardMade();
    postbox.discard();
    grants.close();
  }

  private void onRecord(int type, RecordReader in) {
    if (!admitted) {
      expect(type == ShuffleWire.HELLO, "a proof before all else");
      admit(in.nextBytes(Membership.BYTES), in.nextBytes(Membership.BYTES));
    } else if (type == ShuffleWire.ASK) {
      PieceAsk ask = PieceAsk.read(in);
      expect(!slotsInUse.get(ask.slot()), "a free slot for an ask");
      slotsInUse.set(ask.slot());
      asks.add(ask);
    } else {
      expect(type == ShuffleWire.DONE, "a record of a known type");
      int slot = in.nextByte();
      grants.onDone(slot);
      slotsInUse.clear(slot);
    }
  }

  private void admit(byte[] peerNonce, byte[] proof) {
    Membership membership = commons.membership();
    if (!MessageDigest.isEqual(
        proof, membership.proof(ShuffleWire.HELLO, nonce, peerNonce, executorId))) {
      throw new RdmaException(
          Reason.REJECTED,
          "The client has another application's id or secret, or wants another executor");
    }
    admitted = true;
    deadline.cancel();
    postbox.post(
        Unpooled.buffer()
            .writeByte(ShuffleWire.WELCOME)
            .writeBytes(membership.proof(ShuffleWire.WELCOME, nonce, peerNonce, executorId)));
  }

  private void dismiss(RdmaException cause) {
    ended = true;
    ERRORS.report(
        "A shuffle client was dismissed", connection.remoteAddress() + ": " + cause.getMessage());
    connection.abort(cause);
  }

  private void askAgain(PieceAsk ask) {
    asks.add(ask);
    dispatch();
  }

  /** A peer that takes no answers gets no more made. */
  private void dispatch() {
    if (!ended && working < MAX_WORKERS && postbox.isEmpty() && !asks.isEmpty()) {
      working++;
      commons.workers().execute(this::work);
    }
  }

  private void work() {
    AnswerBatch batch = null;
    try {
      batch = new AnswerBatch();
      for (PieceAsk ask; !batch.isFull() && (ask = asks.poll()) != null; ) {
        files.answer(ask, batch);
      }
    } catch (RuntimeException | Error e) {
      if (batch != null) {
        batch.discard();
      }
      ERRORS.reportBriefly("Shuffle blocks cannot be served", e);
      connection.abort(RdmaException.of(e));
      return;
    }
    made.add(batch);
    if (ended) {
      discardMade(); // The loop may have ended too.
    } else {
      onMade.run();
    }
  }

  private void sendMade() {
    for (AnswerBatch batch; !ended && (batch = made.poll()) != null; ) {
      working--;
      batch.grantables.forEach(grants::grant);
      slotsInUse.andNot(batch.slots);
      if (batch.message.isReadable()) {
        postbox.post(batch.message);
      } else {
        batch.message.release();
      }
    }
    dispatch();
  }

  private void discardMade() {
    for (AnswerBatch batch; (batch = made.poll()) != null; ) {
      batch.discard();
    }
  }
}
