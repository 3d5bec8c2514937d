package io.rrdma.bench.parts;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.Keeper;
import io.rrdma.transport.flow.Reassembler;
import io.rrdma.transport.flow.Receiver;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.frame.Hello;
import io.rrdma.transport.quota.Quota;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Sequences;
import io.rrdma.verbs.iwarp.wire.Staging;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Frames around 64 bytes. An operation is one frame. */
@State(Scope.Thread)
public class Framing {
  private static final int SIZE = 64;
  private static final int FRAMES = 100;
  private static final int BUFFER_BYTES = 8192;

  private final UnsafeBuffer message = new UnsafeBuffer(ByteBuffer.allocateDirect(SIZE));
  private final UnsafeBuffer send = new UnsafeBuffer(ByteBuffer.allocateDirect(BUFFER_BYTES));
  private final Sum sum = new Sum();
  private final RoomPool rooms = Pools.newRooms();
  private final Inbound reader =
      new Inbound(
          sum,
          sum,
          new Credits(16, 16, false),
          new Reassembler(
              sum,
              rooms,
              new Keeper(rooms, Quota.of(0), Quota.of(0)),
              new Reassembler.Bounds(Quota.of(0), 0, BUFFER_BYTES, BUFFER_BYTES)),
          null,
          null,
          new Hello(1, 0, 16, BUFFER_BYTES, 0, 0, 0, 0, Hello.ANY));
  private final FpduWriter fpdus = new FpduWriter(new Staging(BUFFER_BYTES));
  private final Sequences sequences = new Sequences();

  @Benchmark
  @OperationsPerInvocation(FRAMES)
  public long framesWrittenAndRead() {
    int at = Frames.SEND_HEADER_BYTES;
    for (int stream = 0; stream < FRAMES; stream++, at += Frames.HEADER_BYTES + SIZE) {
      Frames.putHeader(send.addressOffset() + at, Frames.MESSAGE, stream, SIZE);
      send.putBytes(at + Frames.HEADER_BYTES, message, 0, SIZE);
    }
    reader.read(send, 0, at);
    return sum.value;
  }

  /** The iWARP headers and CRC. */
  @Benchmark
  public int iwarpFramesSealed() {
    fpdus.clear();
    fpdus.send(sequences, 0, SIZE, true, false);
    return fpdus.size();
  }

  private static final class Sum implements Receiver, Inbound.Closer {
    long value;

    @Override
    public void onMessage(int stream, DirectBuffer buffer, int offset, int length) {
      value += stream + buffer.getLong(offset);
    }

    @Override
    public void onDropped(int stream, RdmaException cause) {
      throw cause;
    }

    @Override
    public void onFinish() {}

    @Override
    public boolean onFinished() {
      return false;
    }

    @Override
    public void onFault(byte[] fault) {}
  }
}
