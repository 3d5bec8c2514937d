package io.rrdma.reactor.client;

import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Deals the calls of a client that has several loops. One made on such a loop stays there. */
final class LaneDealer extends Requester.Target {
  private final Lobby[] lobbies;
  private final AtomicInteger turn = new AtomicInteger();

  /** How many of the lanes take the calls of other threads. With one, those start in order. */
  private final int dealt;

  LaneDealer(List<Lane> lanes, int dealt, CallScope scope) {
    super(lanes.getFirst().loop, scope);
    this.dealt = Math.min(dealt, lanes.size());
    lobbies = lanes.stream().map(lane -> lane.lobby).toArray(Lobby[]::new);
  }

  @Override
  protected Requester.Target next() {
    for (Lobby lobby : lobbies) {
      if (lobby.loop().inLoop()) {
        return lobby;
      }
    }
    return lobbies[Math.floorMod(turn.getAndIncrement(), dealt)];
  }
}
