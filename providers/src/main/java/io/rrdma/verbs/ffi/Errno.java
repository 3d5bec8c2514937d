package io.rrdma.verbs.ffi;

import static io.rrdma.verbs.ffi.Abi.constant;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.Map;

/** Error numbers, and what they mean to a caller. */
public final class Errno {
  public static final int EPERM = constant("EPERM", 1);
  public static final int ENOENT = constant("ENOENT", 2);
  public static final int EINTR = constant("EINTR", 4);
  public static final int EIO = constant("EIO", 5);
  public static final int EAGAIN = constant("EAGAIN", 11);
  public static final int ENOMEM = constant("ENOMEM", 12);
  public static final int EACCES = constant("EACCES", 13);
  public static final int EFAULT = constant("EFAULT", 14);
  public static final int EBUSY = constant("EBUSY", 16);
  public static final int ENODEV = constant("ENODEV", 19);
  public static final int EINVAL = constant("EINVAL", 22);
  public static final int EMFILE = constant("EMFILE", 24);
  public static final int ENOSPC = constant("ENOSPC", 28);
  public static final int ENOSYS = constant("ENOSYS", 38);
  public static final int ENODATA = constant("ENODATA", 61);
  public static final int EPROTONOSUPPORT = constant("EPROTONOSUPPORT", 93);
  public static final int EOPNOTSUPP = constant("EOPNOTSUPP", 95);
  public static final int EADDRINUSE = constant("EADDRINUSE", 98);
  public static final int EADDRNOTAVAIL = constant("EADDRNOTAVAIL", 99);
  public static final int ENETUNREACH = constant("ENETUNREACH", 101);
  public static final int ECONNRESET = constant("ECONNRESET", 104);
  public static final int ETIMEDOUT = constant("ETIMEDOUT", 110);
  public static final int ECONNREFUSED = constant("ECONNREFUSED", 111);
  public static final int EHOSTUNREACH = constant("EHOSTUNREACH", 113);

  /**
   * Stands for the cause of a failure that set no error number. It is above all of the kernel's.
   */
  public static final int UNKNOWN = 4096;

  private record Meaning(Reason reason, String remedy) {}

  private static final Meaning REFUSED =
      new Meaning(Reason.INVALID_ARGUMENT, "Compare the arguments with `rrdma devices`");
  private static final Meaning DENIED =
      new Meaning(Reason.ENVIRONMENT, "Let this user read and write the files in /dev/infiniband");
  private static final Meaning EXHAUSTED =
      new Meaning(Reason.LIMIT_REACHED, "Ask for less, or close what is no longer used");
  private static final Meaning LACKING =
      new Meaning(Reason.UNSUPPORTED, "The device or its driver cannot do this: use another");
  private static final Meaning NO_PATH =
      new Meaning(Reason.UNREACHABLE, "Check the peer's address, the route and the port's state");
  private static final Meaning FAILED =
      new Meaning(Reason.DEVICE_FAILED, "See the kernel's log, and `rrdma doctor`");

  private static final Map<Integer, Meaning> MEANINGS =
      Map.ofEntries(
          Map.entry(UNKNOWN, REFUSED),
          Map.entry(EINVAL, REFUSED),
          Map.entry(EFAULT, REFUSED),
          Map.entry(EPERM, DENIED),
          Map.entry(EACCES, DENIED),
          Map.entry(ENOMEM, EXHAUSTED),
          Map.entry(ENOSPC, EXHAUSTED),
          Map.entry(EAGAIN, EXHAUSTED),
          Map.entry(EMFILE, new Meaning(Reason.LIMIT_REACHED, "Raise `ulimit -n`")),
          Map.entry(EBUSY, new Meaning(Reason.IN_USE, "Close or detach what uses it first")),
          Map.entry(ENOSYS, LACKING),
          Map.entry(EPROTONOSUPPORT, LACKING),
          Map.entry(EOPNOTSUPP, LACKING),
          Map.entry(ENETUNREACH, NO_PATH),
          Map.entry(EHOSTUNREACH, NO_PATH),
          Map.entry(ETIMEDOUT, NO_PATH));

  private Errno() {}

  /** The C library's words for an error number. */
  public static String describe(int errno) {
    return errno == UNKNOWN
        ? "The driver gives no reason"
        : Field.textAt(Library.C.call("strerror", errno).value());
  }

  /**
   * The usual exception for an error number.
   *
   * @param action what was tried, as it would follow "Cannot"
   */
  public static RdmaException failure(String action, int errno) {
    Meaning meaning = MEANINGS.getOrDefault(errno, FAILED);
    return new RdmaException(
        meaning.reason, "Cannot " + action + ": " + describe(errno) + ". " + meaning.remedy);
  }
}
