package io.rrdma.reactor.bridge;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

class HandoverTest {
  private static final int RACES = 20_000;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aValueThatRacesWithACancelIsEmittedOrReleasedOnce(boolean requested) {
    AtomicIntegerArray owners = new AtomicIntegerArray(RACES);
    List<Handover<Integer>> handovers = new ArrayList<>();
    List<BaseSubscriber<Integer>> subscribers = new ArrayList<>();
    Mono<Integer> mono =
        Handover.<Integer>of(handovers::add, owners::incrementAndGet)
            .doOnNext(owners::incrementAndGet);
    for (int i = 0; i < RACES; i++) {
      subscribers.add(mono.subscribeWith(subscriber(requested)));
    }

    AtomicInteger arrivals = new AtomicInteger();
    var cancelling =
        CompletableFuture.runAsync(() -> race(arrivals, i -> subscribers.get(i).cancel()));
    race(arrivals, i -> handovers.get(i).succeed(i));
    cancelling.join();

    for (int i = 0; i < RACES; i++) {
      assertEquals(1, owners.get(i), "owners of value " + i);
    }
  }

  @Test
  void aFailureToOpenReachesTheSubscriber() {
    RuntimeException failure = new IllegalStateException();
    Mono<String> mono =
        Handover.ofBlocking(
            () -> {
              throw failure;
            },
            _ -> {});
    assertSame(failure, assertThrows(RuntimeException.class, () -> mono.block(PATIENCE)));
  }

  /** The two threads meet before every 16th step, so that one core is enough to get through. */
  private static void race(AtomicInteger arrivals, IntConsumer step) {
    for (int i = 0; i < RACES; i++) {
      if (i % 16 == 0) {
        arrivals.incrementAndGet();
        for (int spins = 0; arrivals.get() < 2 * (i / 16 + 1); spins++) {
          if (spins > 1000) {
            Thread.yield();
          }
        }
      }
      step.accept(i);
    }
  }

  private static BaseSubscriber<Integer> subscriber(boolean requested) {
    return new BaseSubscriber<>() {
      @Override
      protected void hookOnSubscribe(Subscription subscription) {
        if (requested) {
          request(1);
        }
      }
    };
  }
}
