package io.rrdma.bench.subject;

import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.cli.console.CommandFailure;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 15, 16, 64, 101})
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

  @ParameterizedTest
  @ValueSource(ints = {64, 79, 80, 143, 1024, 4099})
  void everyCacheLineOfEveryMessageIsRead(int size) {
    Payload payload = new Payload(size);
    payload.check(payload.newArray(5), 5);
    // Wherever a line starts in the message, a change to all of it is seen.
    for (int start = -63; start < size; start++) {
      byte[] message = payload.newArray(5);
      for (int i = Math.max(0, start); i < Math.min(size, start + 64); i++) {
        message[i]++;
      }
      assertThrows(CommandFailure.class, () -> payload.check(message, 5));
      assertThrows(
          CommandFailure.class, () -> payload.check(new UnsafeBuffer(message), 0, size, 5));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 64, 65536})
  void aStreamOfArraysNoticesALostElement(int size) {
    ArrayStream sender = new ArrayStream(size);
    ArrayStream receiver = new ArrayStream(size);
    for (int i = 0; i < 600; i++) {
      receiver.check(sender.next());
    }
    sender.next();
    assertThrows(CommandFailure.class, () -> receiver.check(sender.next()));
  }
}
