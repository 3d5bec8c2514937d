package io.rrdma.transport.memory;

import io.rrdma.transport.Access;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.SendRequest;
import java.util.Objects;

/** Refuses at the call what would otherwise fail at the peer, and end the connection. */
public final class OperationChecks {
  private OperationChecks() {}

  public static void transfer(
      SendRequest.Operation kind,
      RemoteRegion remote,
      long remoteOffset,
      LocalRegion local,
      long offset,
      long length) {
    boolean reads = kind == SendRequest.Operation.READ;
    range("local region", offset, length, local.memory().byteSize());
    range("grant", remoteOffset, length, remote.length());
    access(remote, reads ? Access.READ : Access.WRITE);
    if (reads) {
      local.requireWritable();
    }
  }

  public static void atomic(RemoteRegion remote, long remoteOffset) {
    range("grant", remoteOffset, Long.BYTES, remote.length());
    access(remote, Access.ATOMIC);
    if ((remote.address() + remoteOffset) % Long.BYTES != 0) {
      throw new IllegalArgumentException(
          "An atomic needs a word that is aligned to 8 bytes, and the one at offset "
              + remoteOffset
              + " of the grant is not");
    }
  }

  public static void grant(LocalRegion local, long offset, long length, Access access) {
    range("region", offset, length, local.memory().byteSize());
    if (length == 0) {
      throw new IllegalArgumentException("A grant needs at least one byte");
    }
    if (Objects.requireNonNull(access, "access") != Access.READ) {
      local.requireWritable();
    }
  }

  private static void range(String what, long offset, long length, long size) {
    if (offset < 0 || length < 0 || length > size - offset) {
      throw new IndexOutOfBoundsException(
          "%d bytes at offset %d do not fit the %s of %d".formatted(length, offset, what, size));
    }
  }

  private static void access(RemoteRegion remote, Access needed) {
    if (!remote.access().includes(needed)) {
      throw new RdmaException(
          RdmaException.Reason.ACCESS_DENIED,
          "The grant allows %s, not %s: ask its owner for another"
              .formatted(remote.access(), needed));
    }
  }
}
