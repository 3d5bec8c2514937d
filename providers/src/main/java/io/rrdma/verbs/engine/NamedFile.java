package io.rrdma.verbs.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * A path, and the file that it led to once. The same path may lead to another file later, or in a
 * process with other mounts.
 *
 * @param identity the file's device and inode, which no other file has while this one is mapped
 */
public record NamedFile(Path path, String identity) {
  /** The file that is at the path now. */
  public static NamedFile at(Path path) throws IOException {
    Object key = Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    return new NamedFile(path.toAbsolutePath(), String.valueOf(key));
  }

  /** Whether the path leads to that file, which is a regular one, now and in this process. */
  public boolean isInPlace() {
    try {
      return Files.isRegularFile(path) && at(path).identity.equals(identity);
    } catch (IOException gone) {
      return false;
    }
  }
}
