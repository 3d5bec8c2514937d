package io.rrdma.cli.echo;

import io.rrdma.reactor.RdmaClient;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Sends a byte stream through the echo service. A stalled output stops the input, by demand. */
final class Piping {
  private static final int CHUNK_BYTES = 32 << 10;

  /** Demand takes two round trips to come back as data, so this must cover a long link twice. */
  private static final int CHUNKS_AHEAD =
      Math.clamp(Runtime.getRuntime().maxMemory() / 16 / CHUNK_BYTES, 16, 512);

  private Piping() {}

  /** Returns the number of bytes that came back. */
  static long through(RdmaClient client, InputStream in, OutputStream out) throws IOException {
    long bytes = 0;
    for (byte[] chunk : client.duplex(Echo.PIPE, chunks(in)).toIterable(CHUNKS_AHEAD)) {
      out.write(chunk);
      bytes += chunk.length;
    }
    return bytes;
  }

  /** Each chunk is what one read gave, so a line that is typed goes out at once. */
  private static Flux<byte[]> chunks(InputStream in) {
    byte[] buffer = new byte[CHUNK_BYTES];
    return Flux.<byte[]>generate(
            sink -> {
              try {
                int length = in.read(buffer);
                if (length < 0) {
                  sink.complete();
                } else {
                  sink.next(Arrays.copyOf(buffer, length));
                }
              } catch (IOException e) {
                sink.error(new IOException("Cannot read the input: " + e.getMessage(), e));
              }
            })
        .subscribeOn(Schedulers.boundedElastic());
  }
}
