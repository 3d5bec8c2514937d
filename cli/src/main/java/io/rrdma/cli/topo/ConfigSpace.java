package io.rrdma.cli.topo;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * What matters here of a function's extended capabilities.
 *
 * @param acs the ACS control register, or null if the function has none
 */
record ConfigSpace(@Nullable Integer acs, boolean ats) {
  private static final int FIRST_CAPABILITY = 0x100;
  private static final int ACS = 0x0D;
  private static final int ATS = 0x0F;
  private static final int ACS_CONTROL = 6;

  /** Follows links only forwards, so that a damaged chain ends. */
  static ConfigSpace parse(byte[] bytes) {
    ByteBuffer space = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    Integer acs = null;
    boolean ats = false;
    for (int last = 0, at = FIRST_CAPABILITY; at > last && at + 4 <= bytes.length; ) {
      int id = space.getChar(at);
      if (id == ACS && acs == null && at + ACS_CONTROL + 2 <= bytes.length) {
        acs = (int) space.getChar(at + ACS_CONTROL);
      }
      ats |= id == ATS;
      last = at;
      at = (space.getInt(at) >>> 20) & 0xFFC;
    }
    return new ConfigSpace(acs, ats);
  }
}
