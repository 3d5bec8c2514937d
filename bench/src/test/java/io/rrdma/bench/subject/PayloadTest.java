package io.rrdma.bench.subject;

import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.cli.console.CommandFailure;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 15, 16, 64})
  void aLostCutOrDamagedMessageFailsTheCheck(int size) {
    Payload payload = new Payload(size);
    UnsafeBuffer message = new UnsafeBuffer(new byte[size + 3]);
    payload.write(message, 3, 1024);
    payload.check(message, 3, size, 1024);
    assertThrows(CommandFailure.class, () -> payload.check(message, 3, size, 1025));
    assertThrows(CommandFailure.class, () -> payload.check(message, 3, size - 1, 1024));
    for (int i = 3; i < 3 + size; i++) {
      payload.write(message, 3, 1024);
      message.putByte(i, (byte) ~message.getByte(i));
      assertThrows(CommandFailure.class, () -> payload.check(message, 3, size, 1024));
    }
  }
}
