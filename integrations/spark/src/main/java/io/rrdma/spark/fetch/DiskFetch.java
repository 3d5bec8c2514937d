package io.rrdma.spark.fetch;

import io.netty.buffer.ByteBuf;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.ShuffleCommons;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * A block that goes to one of Spark's download files. The next piece is asked for when the writing
 * of one begins, so at most two are in memory.
 */
final class DiskFetch extends BlockFetch {
  private final DownloadFileManager downloads;
  private final TransportConf conf;

  /** The steps so far, which workers take in order. They alone use the fields below. */
  private CompletableFuture<?> steps = CompletableFuture.completedFuture(null);

  private @Nullable DownloadFile file;
  private @Nullable DownloadFileWritableChannel channel;
  private boolean ended;

  DiskFetch(
      ShuffleCommons commons,
      String name,
      BlockFetchingListener listener,
      DownloadFileManager downloads,
      TransportConf conf) {
    super(commons, name, listener);
    this.downloads = downloads;
    this.conf = conf;
  }

  @Override
  void store(ByteBuf piece, boolean last, Runnable askNext) {
    then(
        () -> {
          try {
            if (!ended) {
              write(piece, last, askNext);
            }
          } catch (Exception | Error e) {
            end(e);
          } finally {
            piece.release();
          }
        });
  }

  @Override
  void fail(Throwable cause) {
    then(() -> end(cause));
  }

  private synchronized void then(Runnable step) {
    steps = steps.whenCompleteAsync((_, _) -> step.run(), commons.workers());
  }

  private void write(ByteBuf piece, boolean last, Runnable askNext) throws IOException {
    if (file == null) {
      file = downloads.createTempFile(conf);
    }
    if (channel == null) {
      channel = file.openForWriting();
      commons.figures().add(Figure.OPEN_FILES, 1);
    }
    if (!downloads.registerTempFileToClean(file)) {
      end(null); // The task is over, and nobody waits for the rest.
      return;
    }
    if (!last) {
      askNext.run();
    }
    for (ByteBuffer bytes : piece.nioBuffers()) {
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
    }
    if (last) {
      ManagedBuffer whole = channel.closeAndRead();
      ended = true;
      commons.figures().add(Figure.OPEN_FILES, -1);
      deliver(whole);
    }
  }

  private void end(@Nullable Throwable cause) {
    if (ended) {
      return;
    }
    ended = true;
    if (channel != null) {
      try {
        channel.close();
      } catch (IOException _) {
        // What was not written is not wanted either.
      }
      commons.figures().add(Figure.OPEN_FILES, -1);
    }
    if (file != null) {
      file.delete();
    }
    if (cause != null) {
      report(cause);
    }
  }
}
