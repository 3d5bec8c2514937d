package io.rrdma.transport.flow;

import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.Room;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.SharedFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Jazzer's target for what the transport reads from a peer. An input is a run of sends, each behind
 * a byte that gives its length. It must be taken or refused as a protocol violation, read no byte
 * outside its send, deliver no byte that was not sent, and leave no memory held.
 */
public final class FrameFuzzer implements Receiver, Inbound.Closer, SharedFiles, PoolReader.Voice {
  private static final int MAX_MESSAGE_BYTES = 600;
  private static final int WINDOW = 4;

  /** Is replaced in every input, so that a message that holds it shows stale memory. */
  private static final byte STALE = (byte) 0xEE;

  private static final RoomPool ROOMS =
      new RoomPool(new PollingLoop(new Driver(), 2, 0, () -> true), 1 << 20);

  private final Quota limit = Quota.of(900);
  private Inbound reader;
  private boolean paused;
  private boolean finished;
  private int messages;

  private FrameFuzzer() {}

  /** Writes a first corpus into a directory. */
  public static void main(String[] args) throws IOException {
    List<byte[]> seeds = seeds();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(Path.of(args[0], "seed-" + i), seeds.get(i));
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    play(input);
  }

  /** The first is a whole conversation of three messages. */
  static List<byte[]> seeds() {
    byte[] total = ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(30).array();
    ByteBuffer sends = ByteBuffer.allocate(512).order(ByteOrder.LITTLE_ENDIAN);
    send(sends, Frames.BEGIN, 1, total);
    send(sends, Frames.BEGIN, 2, total);
    send(sends, Frames.FRAGMENT, 1, new byte[10]);
    send(sends, Frames.MESSAGE, 3, new byte[5]);
    send(sends, Frames.DISCARD, 2, new byte[0]);
    send(sends, Frames.FRAGMENT, 1, new byte[20]);
    send(sends, Frames.POOL, 0, new byte[] {0, 4, 0, 0});
    send(sends, Frames.POOLED, 1, Arrays.copyOf(new byte[] {0, 1, 0, 0, 100}, Frames.POOLED_BYTES));
    send(sends, Frames.FINISH, 0, new byte[0]);
    send(sends, Frames.FINISHED, 0, new byte[0]);
    send(sends, Frames.FAULT, 0, new byte[] {1, 2, 'n', 'o'});
    byte[] conversation = new byte[sends.flip().remaining()];
    sends.get(conversation);
    UUID id = new UUID(1, 2);
    return List.of(
        conversation,
        new Hello(1, 0, 16, 8192, 10_000, 1 << 20, 2 << 20, 16, id).encode(),
        new Directions(id, true, 7471).encode());
  }

  /** Returns how many messages were delivered. */
  static int play(byte[] input) {
    orRefused(() -> Hello.decode(input));
    orRefused(() -> Directions.decode(input));
    FrameFuzzer receiver = new FrameFuzzer();
    receiver.onFault(input);
    receiver.read(input);
    return receiver.messages;
  }

  @Override
  public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
    check(!finished && length <= MAX_MESSAGE_BYTES, "A message came late, or over the limit");
    for (int i = 0; i < length; i++) {
      check(buffer.getByte(offset + i) != STALE, "A message holds bytes that were not sent");
    }
    check(!paused, "A message came during a pause");
    messages++;
    paused = stream % 3 == 0;
    reader.pause(paused);
  }

  @Override
  public void onDropped(int stream, RdmaException cause) {
    check(cause.reason() == RdmaException.Reason.LIMIT_REACHED, "A drop has another cause");
  }

  @Override
  public void onFinish() {
    check(!finished, "The peer finished twice");
    finished = true;
  }

  @Override
  public boolean onFinished() {
    return true;
  }

  @Override
  public void onFault(byte[] fault) {
    check(Fault.reason(fault) != null, "A fault has no reason");
    check(
        Fault.text(fault).chars().noneMatch(Character::isISOControl),
        "A fault can forge a log line");
  }

  @Override
  public Made make(int bytes) {
    throw new AssertionError("A reader makes no pool");
  }

  @Override
  public void withdraw(int number) {
    throw new AssertionError("A reader has no pool");
  }

  /** A pool's number is its size, if that is small. */
  @Override
  public Pages adopt(int number) {
    return number < 0 || number > 4096 ? null : Pages.allocate(number);
  }

  @Override
  public void speakNow() {}

  @Override
  public void speakSoon() {}

  private void read(byte[] input) {
    Room used = ROOMS.take(MAX_MESSAGE_BYTES);
    used.bytes.setMemory(0, used.bytes.capacity(), STALE);
    used.release();
    Keeper keeper = new Keeper(ROOMS, limit, limit);
    var bounds = new Reassembler.Bounds(limit, 900, MAX_MESSAGE_BYTES, 2 * MAX_MESSAGE_BYTES);
    Reassembler reassembler = new Reassembler(this, ROOMS, keeper, bounds);
    PoolReader pools = new PoolReader(() -> this, this, keeper, this);
    Credits credits = new Credits(WINDOW, WINDOW, input.length % 2 == 0);
    Hello own = new Hello(1, 0, WINDOW, 256, 100, MAX_MESSAGE_BYTES, 0, 0, Hello.ANY);
    reader = new Inbound(this, this, credits, reassembler, pools, null, own);
    orRefused(
        () -> {
          for (int at = 0; at < input.length; ) {
            // An array of its own, so that a read past the send's end throws.
            byte[] send = new byte[Math.min(Byte.toUnsignedInt(input[at++]), input.length - at)];
            for (int i = 0; i < send.length; i++, at++) {
              send[i] = input[at] == STALE ? 0 : input[at];
            }
            if (credits.allowEmptySend()) {
              credits.spend();
            }
            reader.read(new UnsafeBuffer(send), 0, send.length);
            if (send.length % 2 == 0) {
              resume();
            }
            check(limit.used() <= limit.limit(), "Reassembly took more than its limit");
          }
          while (reader.isBehind()) {
            resume();
          }
        });
    reassembler.clear();
    pools.close();
    check(limit.used() == 0, "Reassembly memory is still held");
  }

  private void resume() {
    paused = false;
    reader.pause(false);
    reader.readKept();
  }

  private static void send(ByteBuffer sends, int type, int stream, byte[] body) {
    sends.put((byte) (Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES + body.length)).putInt(1);
    sends.putInt(body.length << 8 | type).putInt(stream).put(body);
  }

  private static void orRefused(Runnable parse) {
    try {
      parse.run();
    } catch (RdmaException e) {
      if (e.reason() != RdmaException.Reason.PROTOCOL_VIOLATION) {
        throw e;
      }
    }
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
