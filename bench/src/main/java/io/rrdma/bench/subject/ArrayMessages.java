package io.rrdma.bench.subject;

import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Payloads as a new {@code byte[]} each. */
public final class ArrayMessages {
  private final Payload payload;

  public ArrayMessages(int size) {
    payload = new Payload(size);
  }

  public byte[] create(long number) {
    return payload.newArray(number);
  }

  public void check(byte[] message, long number) {
    payload.check(message, number);
  }

  public EchoCalls<byte[]> calls(Function<byte[], Mono<byte[]>> echo) {
    return new EchoCalls<>() {
      @Override
      public Mono<byte[]> request(long number) {
        return echo.apply(create(number));
      }

      @Override
      public void check(byte[] reply, long number) {
        ArrayMessages.this.check(reply, number);
      }
    };
  }
}
