package io.rrdma.reactor;

import static io.rrdma.reactor.Rig.basics;
import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A request that comes before a handler's source starts cannot race with a step of that source. */
class FirstRequestTest extends RigTest {
  private static final Route<String, Long> ONE = Route.of("one", Codec.utf8(), Codec.int64());
  private static final Route<String, Long> MANY = Route.of("many", Codec.utf8(), Codec.int64());

  FirstRequestTest() {
    super(Setup.plain());
  }

  @Test
  void demandThatCameWithTheCallIsPassedOnInOnSubscribe() {
    RdmaClient client =
        rig.connect(
            rig.serve(
                basics()
                    .onRequest(ONE, _ -> Mono.fromDirect(demandAtStart()))
                    .onStream(MANY, _ -> demandAtStart())));
    assertEquals(1, client.request(ONE, "").block(PATIENCE));
    assertEquals(1, client.stream(MANY, "").blockLast(PATIENCE));
  }

  /** Gives what had been requested when {@code onSubscribe} returned. */
  private static Flux<Long> demandAtStart() {
    return Flux.create(sink -> sink.next(sink.requestedFromDownstream()).complete());
  }
}
