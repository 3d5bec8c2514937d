package io.rrdma.spark;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.TransportConf;

/** Spark's download files, with a hook that lets a test act in the middle of a block. */
final class TestDownloads implements DownloadFileManager {
  interface Hook {
    /** What this consumes of the bytes is not written. */
    void beforeWrite(long position, ByteBuffer bytes) throws IOException;
  }

  final List<Path> files = new CopyOnWriteArrayList<>();
  volatile boolean taskIsOver;
  volatile Hook hook = (_, _) -> {};
  private final Path directory;

  TestDownloads(Path directory) {
    this.directory = directory;
  }

  @Override
  public synchronized DownloadFile createTempFile(TransportConf conf) {
    files.add(directory.resolve("download-" + files.size()));
    return new SimpleDownloadFile(files.getLast().toFile(), conf) {
      @Override
      public DownloadFileWritableChannel openForWriting() throws IOException {
        return new Hooked(super.openForWriting());
      }
    };
  }

  @Override
  public boolean registerTempFileToClean(DownloadFile file) {
    return !taskIsOver;
  }

  private final class Hooked implements DownloadFileWritableChannel {
    private final DownloadFileWritableChannel channel;
    private long position;

    Hooked(DownloadFileWritableChannel channel) {
      this.channel = channel;
    }

    @Override
    public int write(ByteBuffer bytes) throws IOException {
      int before = bytes.remaining();
      hook.beforeWrite(position, bytes);
      channel.write(bytes);
      position += before - bytes.remaining();
      return before - bytes.remaining();
    }

    @Override
    public ManagedBuffer closeAndRead() throws IOException {
      return channel.closeAndRead();
    }

    @Override
    public boolean isOpen() {
      return channel.isOpen();
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }
}
