package io.rrdma.cli.pingpong;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.RoutingHeader;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.XrcDomain;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * xsrq. The server sends first, and turns through all its connections for each client: any of them
 * reaches that client's queue, since the clients share a domain.
 */
final class XrcRally {
  private static final String END = "END\0";
  private static final int SEND = 1;
  private static final int RECEIVE = 2;

  private static final class Peer {
    final XrcDomain.Receiver receiver;
    final QueuePair sender;
    final int psn = Court.newPsn();
    int queue;
    int sends;

    Peer(XrcDomain.Receiver receiver, QueuePair sender) {
      this.receiver = receiver;
      this.sender = sender;
    }
  }

  private final Court court;
  private final SharedReceiveQueue queue;
  private final List<Peer> peers = new ArrayList<>();
  private int rounds;
  private long completed;

  XrcRally(Court court, Path file, int count) throws IOException {
    this.court = court;
    court.device.require(Capability.XRC);
    try {
      Files.createFile(file);
    } catch (FileAlreadyExistsException e) {
      // Whoever came first made it.
    }
    XrcDomain domain = court.device.openXrcDomain(file, XrcDomain.Mode.CREATE);
    court.atClose(domain::close);
    queue = domain.createSharedReceiveQueue(court.domain, court.completions, count, 1);
    court.atClose(queue::close);
    QueuePairConfig config =
        QueuePairConfig.of(court.completions, completions(count), 0)
            .withType(QueuePair.Type.XRC_SEND);
    for (int i = 0; i < count; i++) {
      XrcDomain.Receiver receiver = domain.createReceiver();
      court.atClose(receiver::close);
      QueuePair sender = court.domain.createQueuePair(config);
      court.atClose(sender::close);
      receiver.modify(court.toInit());
      sender.modify(court.toInit());
      peers.add(new Peer(receiver, sender));
      postReceive();
    }
  }

  /** For each peer, a receive and the sends whose completions may lag behind its answers. */
  static int completions(int peers) {
    return 4 * peers;
  }

  void play(int rounds) throws IOException, InterruptedException {
    this.rounds = rounds;
    boolean server = court.options.isServer();
    try (Meeting meeting = new Meeting(court.options)) {
      for (int i = 0; i < peers.size(); i++) {
        meeting.meet();
        exchange(meeting, i, server);
      }
      for (int i = 0; server && i < peers.size(); i++) {
        postSend(i);
      }
      while (completed < 2L * rounds * peers.size()) {
        court.await(this::onCompletion);
      }
      // A client stays until all are done, since the others' messages pass through its receiver.
      if (!server) {
        meeting.write(0, END);
      }
      for (int i = 0; i < peers.size(); i++) {
        meeting.read(i, END.length());
      }
      for (int i = 0; server && i < peers.size(); i++) {
        meeting.write(i, END);
      }
    }
    court.options.print("success");
  }

  private void exchange(Meeting meeting, int index, boolean server) throws IOException {
    Peer peer = peers.get(index);
    Card own = court.card(peer.receiver.number(), peer.sender.number(), peer.psn, queue.number());
    show("local", own);
    if (!server) {
      meeting.write(index, own.format());
    }
    Card card = Card.parse(meeting.read(index, Card.length(4)));
    show("remote", card);
    peer.queue = card.number(3);
    peer.receiver.modify(court.toReceive(card, card.number(1), card.number(2)));
    peer.sender.modify(court.toReceive(card, card.number(0), card.number(2)));
    peer.sender.modify(Court.toSend(peer.psn));
    if (server) {
      meeting.write(index, own.format());
    }
  }

  private void onCompletion(Completion completion) {
    Court.requireSuccess(completion);
    completed++;
    if (completion.id() == RECEIVE) {
      postReceive();
      for (int i = 0; i < peers.size(); i++) {
        // A client is reached through the other clients' receivers too.
        boolean from =
            peers.size() == 1 || peers.get(i).receiver.number() == completion.queuePair();
        if (from && peers.get(i).sends < rounds) {
          postSend(i);
        }
      }
    }
  }

  private void postSend(int index) {
    Peer peer = peers.get(index);
    SendRequest request = new SendRequest().send(SEND).toSharedQueue(peer.queue);
    peers
        .get((index + peer.sends++) % peers.size())
        .sender
        .post(request.segment(court.buffer, RoutingHeader.BYTES, court.size));
  }

  private void postReceive() {
    queue.post(
        new ReceiveRequest()
            .receive(RECEIVE)
            .segment(court.buffer, RoutingHeader.BYTES, court.size));
  }

  private void show(String which, Card card) {
    court.options.print(
        "%8s: LID %04x, QPN RECV %06x SEND %06x, PSN %06x, SRQN %06x, GID %s"
            .formatted(
                which,
                card.lid(),
                card.number(0),
                card.number(1),
                card.number(2),
                card.number(3),
                card.gidText()));
  }
}
