package io.rrdma.verbs.shm;

import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.Gid;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names a port by the random id of its process's directory, and its number there. */
record PortAddress(long process, int port) {
  private static final long GID_PREFIX = 0xfe80_0000L << 32;
  private static final Pattern FORM = Pattern.compile("([0-9a-f]{16})-([0-9]{1,9})");

  static PortAddress of(AddressVector way) {
    if (way.gid() == null) {
      throw new RdmaException(
          Reason.INVALID_ARGUMENT, "An shm port has no LID: give the peer's GID");
    }
    return of(way.gid());
  }

  static PortAddress of(Gid gid) {
    return new PortAddress(gid.low(), (int) gid.high());
  }

  static @Nullable PortAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    return parts.matches()
        ? new PortAddress(
            HexFormat.fromHexDigitsToLong(parts.group(1)), Integer.parseInt(parts.group(2)))
        : null;
  }

  Gid gid() {
    return new Gid(GID_PREFIX | port, process);
  }

  @Override
  public String toString() {
    return HexFormat.of().toHexDigits(process) + "-" + port;
  }
}
