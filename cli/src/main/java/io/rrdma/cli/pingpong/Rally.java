package io.rrdma.cli.pingpong;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.Transition;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** rc, uc, ud and srq. A queue pair sends again once its last send and one receive have ended. */
final class Rally {
  record Shape(QueuePair.Type type, int queuePairs, boolean shared, boolean batches) {}

  /** srq always exchanges this many cards. */
  static final int SHARED_RECORDS = 256;

  private static final int QUEUE_KEY = 0x11111111;
  private static final String DONE = "done\0";
  private static final int SEND = 1;
  private static final int RECEIVE = 2;

  private static final class Lane {
    final QueuePair pair;
    final int psn = Court.newPsn();
    @Nullable AddressHandle destination;
    int peer;
    int pending = RECEIVE;

    Lane(QueuePair pair) {
      this.pair = pair;
    }
  }

  private final Court court;
  private final Shape shape;
  private final boolean datagrams;
  private final List<Lane> lanes = new ArrayList<>();
  private final @Nullable SharedReceiveQueue shared;
  private final SendRequest send = new SendRequest();
  private final ReceiveRequest receive = new ReceiveRequest();
  private long iterations;
  private long sent;
  private long received;

  Rally(Court court, Shape shape, int receiveDepth) {
    this.court = court;
    this.shape = shape;
    datagrams = shape.type == QueuePair.Type.UD;
    if (datagrams && court.size > court.port.mtu()) {
      throw CommandFailure.usage("A datagram holds at most the port's MTU: " + court.port.mtu());
    }
    QueuePairConfig config =
        QueuePairConfig.of(court.completions, 2, receiveDepth).withType(shape.type);
    shared = shape.shared ? court.domain.createSharedReceiveQueue(receiveDepth, 1) : null;
    if (shared != null) {
      court.atClose(shared::close);
      config = config.withSharedReceives(shared);
    }
    if (shape.batches) {
      config = config.with(QueuePairConfig.Feature.SEND_BATCHES);
    }
    for (int i = 0; i < shape.queuePairs; i++) {
      Lane lane = new Lane(court.domain.createQueuePair(config));
      court.atClose(lane.pair::close);
      lane.pair.modify(
          datagrams
              ? new Transition.ToDatagrams(court.options.port, QUEUE_KEY, lane.psn)
              : court.toInit());
      lanes.add(lane);
    }
    for (int i = 0; i < receiveDepth; i++) {
      postReceive();
    }
  }

  void play(long iterations, boolean check) throws IOException, InterruptedException {
    this.iterations = iterations;
    boolean server = court.options.isServer();
    MemorySegment message = court.buffer.memory().asSlice(RoutingHeader.BYTES);
    for (long at = 0; check && !server && at < court.size; at += Court.PAGE) {
      message.set(JAVA_BYTE, at, (byte) 0);
    }
    exchange(server);
    long start = System.nanoTime();
    if (!server) {
      lanes.forEach(this::postSend);
    }
    Consumer<Completion> handler = this::onCompletion;
    while (sent < iterations || received < iterations) {
      court.await(handler);
    }
    report((System.nanoTime() - start) / 1e3);
    for (long at = 0; check && server && at < court.size; at += Court.PAGE) {
      if (message.get(JAVA_BYTE, at) != 0) {
        throw new CommandFailure("invalid data in page " + at / Court.PAGE + ": give both ends -c");
      }
    }
  }

  private void exchange(boolean server) throws IOException {
    List<Card> own = lanes.stream().map(lane -> court.card(lane.pair.number(), lane.psn)).toList();
    own.forEach(card -> show("local address: ", card, datagrams ? ":" : ","));
    int records = shape.shared ? SHARED_RECORDS : 1;
    try (Meeting meeting = new Meeting(court.options)) {
      meeting.meet();
      if (!server) {
        write(meeting, own, records);
      }
      for (int i = 0; i < records; i++) {
        Card card = Card.parse(meeting.read(0, Card.length(2)));
        if (i < lanes.size()) {
          show("remote address:", card, ",");
          connect(lanes.get(i), card);
        }
      }
      if (server) {
        write(meeting, own, records);
        meeting.read(0, DONE.length());
      } else {
        meeting.write(0, DONE);
      }
    }
  }

  private static void write(Meeting meeting, List<Card> own, int records) throws IOException {
    Card blank = new Card(0, List.of(0, 0), Card.NO_GID);
    for (int i = 0; i < records; i++) {
      meeting.write(0, (i < own.size() ? own.get(i) : blank).format());
    }
  }

  private void connect(Lane lane, Card peer) {
    lane.peer = peer.number(0);
    if (datagrams) {
      AddressHandle destination = court.domain.createAddressHandle(court.towards(peer));
      court.atClose(destination::close);
      lane.destination = destination;
    } else {
      lane.pair.modify(court.toReceive(peer, lane.peer, peer.number(1)));
      lane.pair.modify(Court.toSend(lane.psn));
    }
  }

  private void onCompletion(Completion completion) {
    Court.requireSuccess(completion);
    if (completion.id() == SEND) {
      sent++;
    } else {
      received++;
      postReceive();
    }
    for (int i = 0; i < lanes.size(); i++) {
      Lane lane = lanes.get(i);
      if (lane.pair.number() == completion.queuePair()) {
        lane.pending &= ~(int) completion.id();
        if (lane.pending == 0 && sent < iterations) {
          postSend(lane);
        }
      }
    }
  }

  private void postSend(Lane lane) {
    send.send(SEND).segment(court.buffer, RoutingHeader.BYTES, court.size);
    if (lane.destination != null) {
      send.to(lane.destination, lane.peer, QUEUE_KEY);
    }
    if (court.size <= lane.pair.config().maxInlineBytes()) {
      send.inline();
    }
    lane.pending = SEND | RECEIVE;
    if (shape.batches) {
      lane.pair.startBatch().add(send).complete();
    } else {
      lane.pair.post(send);
    }
  }

  private void postReceive() {
    int header = datagrams ? RoutingHeader.BYTES : 0;
    receive
        .receive(RECEIVE)
        .segment(court.buffer, RoutingHeader.BYTES - header, header + court.size);
    if (shared != null) {
      shared.post(receive);
    } else {
      lanes.getFirst().pair.post(receive);
    }
  }

  private void show(String which, Card card, String separator) {
    court.options.print(
        "  %s LID 0x%04x, QPN 0x%06x, PSN 0x%06x%s GID %s"
            .formatted(
                which, card.lid(), card.number(0), card.number(1), separator, card.gidText()));
  }

  private void report(double micros) {
    long bytes = 2 * iterations * court.size;
    double seconds = micros / 1e6;
    court.options.print(
        String.format(
            Locale.ROOT,
            "%d bytes in %.2f seconds = %.2f Mbit/sec%n%d iters in %.2f seconds = %.2f usec/iter",
            bytes,
            seconds,
            8.0 * bytes / micros,
            iterations,
            seconds,
            micros / iterations));
  }
}
