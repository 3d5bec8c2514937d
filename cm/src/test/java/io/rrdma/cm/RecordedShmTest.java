package io.rrdma.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.testing.Conversation;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.DriverThread;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every release must serve a peer of shm layout 1, so the record never changes. */
@Tag("host")
class RecordedShmTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final int BUFFER = 64;

  private final Events events = new Events();
  private final Map<String, String> choices = new HashMap<>();
  private CompletionQueue completions;
  private MemoryRegion region;
  private QueuePair queuePair;

  @Test
  void aPeerOfTheFirstLayoutIsServed(@TempDir Path directory) throws IOException {
    try (DriverThread thread = new DriverThread("recorded");
        ConnectionManager manager =
            ConnectionManager.open(thread.driver(), new EngineOptions(false, false, directory));
        CmListener _ = manager.listen(Address.parse("shm://old"), Await.PATIENCE, events);
        FirstLayoutPeer peer = new FirstLayoutPeer(directory, "old")) {
      new Conversation("1/shm-connection.txt")
          .play(
              Conversation.Side.CLIENT,
              new Conversation.Wire() {
                @Override
                public void say(byte[] line) throws IOException {
                  peer.write(fillIn(line));
                }

                @Override
                public byte[] hear(int expectedBytes) throws IOException {
                  peer.awaitAllTaken();
                  serve();
                  return blankOut(peer.read());
                }
              });
    }
  }

  private void serve() {
    if (queuePair == null) {
      accept(events.take(CmEvent.ConnectRequest.class));
    } else {
      completions.poll(this::echo, 8);
    }
  }

  private void accept(CmEvent.ConnectRequest request) {
    assertEquals("hi", new String(request.parameters().privateData(), US_ASCII));
    CmId id = request.id();
    ProtectionDomain domain = id.device().allocateProtectionDomain();
    completions = id.device().createCompletionQueue(8, () -> {});
    region =
        domain.register(Arena.ofAuto().allocate(3 * BUFFER, 8), EnumSet.allOf(MemoryAccess.class));
    queuePair = id.createQueuePair(domain, QueuePairConfig.of(completions, 2, 2));
    for (int at = BUFFER; at <= 2 * BUFFER; at += BUFFER) {
      queuePair.post(new ReceiveRequest().receive(at).segment(region, at, BUFFER - 1));
    }
    id.accept(
        ConnectParameters.defaults()
            .withReadDepths(2, 2)
            .withRnrRetries(0)
            .withPrivateData("ok".getBytes(US_ASCII)));
    choices.put("bbbbbbbb", HEX.toHexDigits(Integer.reverseBytes(region.remoteKey())));
    choices.put("aaaaaaaaaaaaaaaa", HEX.toHexDigits(Long.reverseBytes(region.address())));
    choices.put("cccccccc", HEX.toHexDigits(Integer.reverseBytes(queuePair.number())));
  }

  private void echo(Completion received) {
    if (received.kind() == Completion.Kind.RECEIVE) {
      int length = received.length();
      if (received.hasImmediate()) {
        region.memory().set(JAVA_BYTE, received.id() + length++, (byte) received.immediate());
      }
      queuePair.post(new SendRequest().send(0).segment(region, received.id(), length));
    }
  }

  private byte[] fillIn(byte[] line) {
    String text = HEX.formatHex(line);
    for (var choice : choices.entrySet()) {
      text = text.replace(choice.getKey(), choice.getValue());
    }
    return HEX.parseHex(text);
  }

  /** Puts the record's stand-ins where the server's choices are, once they are seen to be right. */
  private byte[] blankOut(byte[] record) {
    StringBuilder text = new StringBuilder(HEX.formatHex(record));
    String standIn = record[0] == 11 ? "eeeeeeee" : "cccccccc";
    String source = text.substring(16, 24);
    if (!choices.containsKey(standIn)) {
      choices.put(standIn, source);
      assertEquals(HEX.toHexDigits(queuePair.number()), text.substring(26, 34));
      text.replace(26, 42, "ccccccccdddddddd");
    }
    assertEquals(choices.get(standIn), source);
    return HEX.parseHex(text.replace(16, 24, standIn));
  }
}
