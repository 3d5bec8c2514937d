package io.rrdma.reactor.client;

import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.Requester;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Deals the calls of a client that has several loops. One made on such a loop stays there. */
final class LaneDealer extends Requester.Target {
  private final Lobby[] lobbies;
  private final AtomicInteger turn = new AtomicInteger();

  LaneDealer(List<Lane> lanes, CallScope scope) {
    super(lanes.getFirst().loop, scope);
    lobbies = lanes.stream().map(lane -> lane.lobby).toArray(Lobby[]::new);
  }

  @Override
  protected Requester.Target next() {
    for (Lobby lobby : lobbies) {
      if (lobby.loop().inLoop()) {
        return lobby;
      }
    }
    return lobbies[Math.floorMod(turn.getAndIncrement(), lobbies.length)];
  }
}
