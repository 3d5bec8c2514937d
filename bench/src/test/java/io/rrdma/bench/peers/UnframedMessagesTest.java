package io.rrdma.bench.peers;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.rrdma.cli.console.CommandFailure;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnframedMessagesTest {
  private static final int MESSAGES = 4;

  @ParameterizedTest
  @CsvSource({"1,3", "64,64", "64,7", "300,71", "300,297", "300,1000"})
  void howeverItIsCutNoLostMessageOrDamagedLinePasses(int size, int piece) {
    ByteBuf whole = Unpooled.buffer();
    UnframedMessages sender = new UnframedMessages(size);
    for (int i = 0; i < MESSAGES; i++) {
      whole.writeBytes(sender.next());
    }
    assertEquals(MESSAGES, receive(whole.copy(), size, piece));

    ByteBuf gapped = whole.copy(0, size).writeBytes(whole, 2 * size, size);
    assertThrows(CommandFailure.class, () -> receive(gapped, size, piece));

    for (int start = size; start < 2 * size; start++) {
      ByteBuf damaged = whole.copy();
      for (int i = start; i < Math.min(2 * size, start + 64); i++) {
        damaged.setByte(i, ~damaged.getByte(i));
      }
      assertThrows(CommandFailure.class, () -> receive(damaged, size, piece));
    }
  }

  private static int receive(ByteBuf bytes, int size, int piece) {
    UnframedMessages receiver = new UnframedMessages(size);
    int count = 0;
    while (bytes.isReadable()) {
      count += receiver.check(bytes.readSlice(Math.min(piece, bytes.readableBytes())));
    }
    return count;
  }
}
