package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.transport.device.Endowment;
import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.Outbound;
import io.rrdma.transport.flow.Reassembler;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.link.Link;
import io.rrdma.transport.link.WriteOrder;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.memory.Grants;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.Agenda;
import io.rrdma.transport.quota.Quota;

/** The parts of a connection whose two ends have agreed. */
record Parts(
    Hello.Terms terms,
    Agenda agenda,
    Link link,
    Credits credits,
    SendQueue sends,
    Outbound outbound,
    Inbound inbound,
    Reassembler reassembler,
    Operations operations,
    Grants grants) {
  static final long HEAP_RETRY_NS = 2_000_000;

  static Parts of(
      Home home,
      Endowment.Kit kit,
      Hello own,
      Hello peer,
      Callbacks callbacks,
      Inbound.Closer closer,
      Address remote) {
    Commons commons = home.commons();
    Hello.Terms terms = own.agree(peer);
    Operations.Gear gear = kit.gear();
    Agenda agenda = gear.agenda();
    Credits credits = new Credits(own.window(), peer.window());
    WriteOrder writes = new WriteOrder();
    var sends = new SendQueue(kit.link(), credits, writes, own.window(), terms.sendBytes());
    LoopTimer retry = home.loop().timer(agenda::onRoomMade);
    Runnable onNoHeap =
        () -> {
          if (!retry.isSet()) {
            retry.set(HEAP_RETRY_NS);
          }
        };
    Quota unsent = commons.unsent().hostPart(remote);
    var fragmenter =
        new Fragmenter(sends, home.largeMessages(), peer.budgetBytes(), unsent, onNoHeap);
    var reassembler =
        new Reassembler(
            callbacks,
            home.largeMessages(),
            commons.arriving().hostPart(remote),
            commons.arriving().limit(),
            terms.maxMessageBytes() + Hello.HEADROOM_BYTES,
            own.budgetBytes());
    return new Parts(
        terms,
        agenda,
        kit.link(),
        credits,
        sends,
        new Outbound(
            sends,
            fragmenter,
            agenda,
            home.tally(),
            home.loop()::requireThread,
            terms.maxMessageBytes()),
        new Inbound(callbacks, closer, credits, reassembler, own),
        reassembler,
        new Operations(
            gear, writes, callbacks, commons.settings().maxOperations, terms.readDepth()),
        new Grants(gear.device(), gear.domain(), gear.control(), callbacks));
  }

  @Override
  public String toString() {
    return "version=%d features=%x %s %s %s %s %s"
        .formatted(
            terms.version(), terms.features(), credits, link, outbound, reassembler, operations);
  }
}
