package io.rrdma.verbs.engine;

import org.jspecify.annotations.Nullable;

/**
 * Memory that one end of a connection makes and the other maps, both to read and write. The ends
 * name it by a number, which they exchange themselves. For the driver's thread.
 */
public interface SharedFiles {
  /** A file of zeros. */
  record Made(int number, Pages pages) {}

  /** Makes a file, or returns null if there is no room to spare. Its number is never 0. */
  @Nullable Made make(int bytes);

  /** Takes away a file of this end's, if the peer has not. Mappings of it stay. */
  void withdraw(int number);

  /** Maps a file of the peer's and takes it away, or returns null if that fails. */
  @Nullable Pages adopt(int number);
}
