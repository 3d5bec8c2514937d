package io.rrdma.bench.parts;

import io.rrdma.reactor.Codec;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A message encoded and decoded. The decoded object counts as allocation. */
@State(Scope.Thread)
public class BuiltInCodecs {
  private final UnsafeBuffer buffer = new UnsafeBuffer(ByteBuffer.allocateDirect(1024));
  private final byte[] array = new byte[64];
  private final String ascii = "x".repeat(64);
  private final String accented = "é".repeat(32);

  @Benchmark
  public byte[] bytes() throws Exception {
    return thereAndBack(Codec.bytes(), array);
  }

  @Benchmark
  public String utf8Ascii() throws Exception {
    return thereAndBack(Codec.utf8(), ascii);
  }

  @Benchmark
  public String utf8Accented() throws Exception {
    return thereAndBack(Codec.utf8(), accented);
  }

  private <T> T thereAndBack(Codec<T> codec, T message) throws Exception {
    return codec.decode(buffer, 0, codec.encode(message, buffer, 0));
  }
}
