package io.rrdma.verbs.ffi;

import static io.rrdma.verbs.ffi.Abi.constant;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;

/**
 * Asks Linux for huge pages, and for the pages of one NUMA node. These are wishes: where the host,
 * the kernel or a container's filter refuses one, nothing happens. Any thread may call.
 */
@SuppressWarnings("restricted")
public final class PageAdvice {
  private static final String SETTINGS = "/sys/kernel/mm/transparent_hugepage/";

  /** The size of a transparent huge page, or 0 if the host offers none. */
  public static final long HUGE_BYTES =
      read(SETTINGS + "enabled").contains("[never]") ? 0 : number(SETTINGS + "hpage_pmd_size", 0);

  private static final int HUGEPAGE = constant("MADV_HUGEPAGE", 14);
  private static final int POPULATE_WRITE = constant("MADV_POPULATE_WRITE", 23);
  private static final int COLLAPSE = constant("MADV_COLLAPSE", 25);
  private static final int PREFERRED = constant("MPOL_PREFERRED", 1);
  private static final int MOVE = constant("MPOL_MF_MOVE", 2);

  private PageAdvice() {}

  /** The NUMA node of the device that has this directory in sysfs, or -1. */
  public static int nodeOf(String directory) {
    return (int) number(directory + "/device/numa_node", -1);
  }

  /** Has pages that are not yet touched come from a node while it has some. -1 is no node. */
  public static void prefer(long address, long bytes, int node) {
    if (node >= 0) {
      Policy.set(address, bytes, node, 0);
    }
  }

  /** Has private memory that is not yet touched come in huge pages, where whole ones fit. */
  public static void askForHugePages(long address, long bytes) {
    adviseHugePart(address, bytes, HUGEPAGE);
  }

  /**
   * Does both for memory that is in use, whether private or a file on tmpfs, by copying it. Its
   * bytes stay as they are for every user. Pages that are pinned stay where they are.
   */
  public static void move(long address, long bytes, int node) {
    adviseHugePart(address, bytes, COLLAPSE);
    if (node >= 0) {
      Library.C.call("madvise", address, bytes, POPULATE_WRITE); // Only what is mapped moves.
      Policy.set(address, bytes, node, MOVE);
    }
  }

  private static void adviseHugePart(long address, long bytes, int advice) {
    long start = (address + HUGE_BYTES - 1) & -HUGE_BYTES;
    long end = (address + bytes) & -HUGE_BYTES;
    if (start < end) {
      Library.C.call("madvise", start, end - start, advice);
    }
  }

  private static long number(String file, long unknown) {
    try {
      return Long.parseLong(read(file).strip());
    } catch (NumberFormatException e) {
      return unknown;
    }
  }

  /** A stream, because a channel fails on a thread that is interrupted. */
  private static String read(String file) {
    try (InputStream in = new FileInputStream(file)) {
      return new String(in.readNBytes(64), StandardCharsets.US_ASCII);
    } catch (IOException e) {
      return "";
    }
  }

  /** {@code mbind}, which the C library lacks. With its number it has more than six arguments. */
  private static final class Policy {
    private static final long MBIND =
        switch (System.getProperty("os.arch")) {
          case "amd64" -> 237;
          case "aarch64", "riscv64" -> 235;
          case "ppc64le" -> 259;
          default -> -1;
        };

    private static final MethodHandle SYSCALL =
        Linker.nativeLinker()
            .downcallHandle(
                Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                FunctionDescriptor.ofVoid(
                    JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));

    static void set(long address, long bytes, int node, long flags) {
      if (MBIND < 0) {
        return;
      }
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment nodes = arena.allocate(JAVA_LONG, node / Long.SIZE + 1);
        nodes.setAtIndex(JAVA_LONG, node / Long.SIZE, 1L << node);
        long bits = nodes.byteSize() * Byte.SIZE + 1; // The kernel reads one less than it is told.
        SYSCALL.invokeExact(MBIND, address, bytes, (long) PREFERRED, nodes.address(), bits, flags);
      } catch (Throwable e) {
        throw FastCall.rethrow(e);
      }
    }
  }
}
