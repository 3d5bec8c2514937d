package io.rrdma.spark.serve;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Tells a file from a later one at the same path. */
record FileVersion(Path path, int identity, long size, long modifiedNs) {
  private static final long MIXER = 0x9E3779B97F4A7C15L;

  static FileVersion of(Path path) throws IOException {
    BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
    return new FileVersion(
        path,
        Objects.hashCode(file.fileKey()),
        file.size(),
        file.lastModifiedTime().to(TimeUnit.NANOSECONDS));
  }

  /** A number that all pieces of the block at this position have, while the file is the same. */
  long stamp(long position) {
    return ((identity * MIXER + size) * MIXER + modifiedNs) * MIXER + position;
  }

  void requireCurrent() throws IOException {
    if (!equals(of(path))) {
      throw new IOException(path + " was replaced while it was read");
    }
  }
}
