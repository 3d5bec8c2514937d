package io.rrdma.bench.subject;

import reactor.core.publisher.Mono;

/** A connected client of an echo service with a reactive API, whose messages are of type T. */
public interface EchoCalls<T> {
  /** Sends the payload of that number. */
  Mono<T> request(long number);

  /** Checks a reply or an element of the stream, and frees it. */
  void check(T message, long number);
}
