package io.rrdma.transport.connection;

import io.rrdma.cm.Address;
import io.rrdma.transport.device.Endowment;
import io.rrdma.transport.flow.Batch;
import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.Fragmenter;
import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.Keeper;
import io.rrdma.transport.flow.LargeOutbound;
import io.rrdma.transport.flow.Outbound;
import io.rrdma.transport.flow.OwnWindow;
import io.rrdma.transport.flow.PeerWindow;
import io.rrdma.transport.flow.PoolReader;
import io.rrdma.transport.flow.PoolWriter;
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
import io.rrdma.transport.seal.SealedLink;
import io.rrdma.transport.seal.Securing;
import io.rrdma.transport.seal.TlsOffer;
import io.rrdma.transport.seal.TlsVoice;
import io.rrdma.verbs.engine.SharedFiles;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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
    Keeper keeper,
    Speaker speaker,
    @Nullable Extension extension,
    @Nullable Securing securing,
    Operations operations,
    Grants grants) {
  static final long HEAP_RETRY_NS = 2_000_000;

  static <C extends Inbound.Closer & Securing.Owner> Parts of(
      Home home,
      Endowment.Kit kit,
      Hello own,
      Hello peer,
      Callbacks callbacks,
      C closer,
      TlsOffer tls,
      Address remote) {
    Commons commons = home.commons();
    Hello.Terms terms = own.agree(peer);
    Operations.Gear gear = kit.gear();
    Agenda agenda = gear.agenda();
    SealedLink sealed =
        tls.isWanted()
            ? new SealedLink(kit.link(), home.seals(), own.window(), terms.sendBytes())
            : null;
    Link link = sealed == null ? kit.link() : sealed;
    int sendBytes = sealed == null ? terms.sendBytes() : sealed.narrowBytes();
    boolean growing = (terms.features() & Hello.GROWING_WINDOW) != 0;
    Credits credits = new Credits(own.window(), peer.window(), growing);
    WriteOrder writes = new WriteOrder();
    var sends = new SendQueue(link, credits, writes, own.window(), sendBytes);
    var speaker = new Speaker(credits, sends, agenda, home.loop());
    var keeper = new Keeper(home.rooms(), commons.kept(), commons.keptOnHeap());
    Extension.Pools pools = null;
    Extension.Windows windows = null;
    if ((terms.features() & Hello.POOLS) != 0) {
      Supplier<SharedFiles> files = () -> Objects.requireNonNull(link.files());
      pools =
          new Extension.Pools(
              new PoolWriter(files, sends, agenda, commons.shared(), home.loop()),
              new PoolReader(files, callbacks, keeper, speaker));
    } else if (growing) {
      windows =
          new Extension.Windows(
              new OwnWindow(link.receives(), credits, own, terms.sendBytes()),
              new PeerWindow(
                  link.wideSends(),
                  credits,
                  sends,
                  peer,
                  terms.sendBytes(),
                  speaker::speak,
                  home.loop()),
              speaker);
    }
    LoopTimer retry = home.loop().timer(agenda::onRoomMade);
    Runnable onNoRoom =
        () -> {
          if (!retry.isSet()) {
            retry.set(HEAP_RETRY_NS);
          }
        };
    Quota unsent = commons.unsent().hostPart(remote);
    Quota copies = unsent.part(unsent.limit() / 8);
    PoolWriter writer = pools == null ? null : pools.writer();
    var fragmenter =
        new Fragmenter(sends, writer, peer.budgetBytes(), copies, home.loop()::schedule);
    var large =
        new LargeOutbound(sends, fragmenter, writer, home.rooms(), unsent, copies, onNoRoom);
    var bounds =
        new Reassembler.Bounds(
            commons.arriving().hostPart(remote),
            commons.arriving().limit(),
            terms.maxMessageBytes() + Hello.HEADROOM_BYTES,
            own.budgetBytes());
    var reassembler = new Reassembler(callbacks, home.rooms(), keeper, bounds);
    var operations =
        new Operations(
            gear, writes, callbacks, commons.settings().maxOperations, terms.readDepth());
    var inbound =
        new Inbound(
            callbacks,
            closer,
            credits,
            reassembler,
            pools == null ? null : pools.reader(),
            windows == null ? null : windows.own(),
            own);
    Securing securing =
        sealed == null
            ? null
            : new Securing(
                tls,
                remote,
                new TlsVoice(sealed, credits, sends, agenda),
                inbound,
                home.loop(),
                closer);
    return new Parts(
        terms,
        agenda,
        link,
        credits,
        sends,
        new Outbound(
            sends,
            fragmenter,
            large,
            new Batch(sends, writer),
            agenda,
            home.tally(),
            home.loop()::requireThread,
            terms.maxMessageBytes()),
        inbound,
        reassembler,
        keeper,
        speaker,
        pools != null ? pools : windows,
        securing,
        operations,
        new Grants(gear.device(), gear.domain(), gear.control(), operations.binds(), callbacks));
  }

  boolean allowsOneSided() {
    return securing == null || (terms.features() & Hello.TLS_ONE_SIDED) != 0;
  }

  @Override
  public String toString() {
    return "version=%d features=%x%s %s %s %s %s %s %s"
        .formatted(
            terms.version(),
            terms.features(),
            securing == null ? "" : " " + securing,
            credits,
            link,
            outbound,
            reassembler,
            operations,
            extension == null ? "" : extension);
  }
}
