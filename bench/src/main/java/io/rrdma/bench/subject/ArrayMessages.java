package io.rrdma.bench.subject;

import java.util.function.Function;
import org.agrona.concurrent.UnsafeBuffer;
import reactor.core.publisher.Mono;

/** Payloads as a new {@code byte[]} each, for one thread. */
public final class ArrayMessages {
  private final Payload payload;
  private final UnsafeBuffer view = new UnsafeBuffer();

  public ArrayMessages(int size) {
    payload = new Payload(size);
  }

  public byte[] create(long number) {
    byte[] message = new byte[payload.size()];
    view.wrap(message);
    payload.write(view, 0, number);
    return message;
  }

  public void check(byte[] message, long number) {
    view.wrap(message);
    payload.check(view, 0, message.length, number);
  }

  public Calls<byte[]> calls(Function<byte[], Mono<byte[]>> echo) {
    return new Calls<>() {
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
