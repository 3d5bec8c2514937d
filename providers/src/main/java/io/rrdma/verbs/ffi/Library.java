package io.rrdma.verbs.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.RawMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A shared library, loaded on first use and never unloaded. Its calls may block and they allocate,
 * so they are not for the message path: see {@link FastCall}.
 *
 * <p>Every function that we use takes at most six integers or pointers. The 64-bit Linux calling
 * conventions pass those in registers and ignore the spare ones, so one stub serves them all, which
 * saves linking some sixty of them at start-up.
 */
@SuppressWarnings("restricted")
public final class Library {
  public static final Library C =
      new Library("the C library", Linker.nativeLinker()::defaultLookup);

  private static final int MAX_ARGUMENTS = 6;
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"));

  private static final MemorySegment ERRNO_LOCATION =
      MemorySegment.ofAddress(C.find("__errno_location"));

  private static final Struct DL_INFO = new Struct("Dl_info", Abi.constant("sizeof(Dl_info)", 32));
  private static final Field DL_FILE =
      new Field(Abi.constant("offsetof(Dl_info, dli_fname)", 0), Long.BYTES);

  private final String name;
  private final Supplier<SymbolLookup> loader;
  private volatile @Nullable SymbolLookup symbols;

  /** Names a library, and the packages that hold it, without loading it. */
  public Library(String file, String debianPackage, String redHatPackage) {
    this(file, () -> load(file, debianPackage, redHatPackage));
  }

  private Library(String name, Supplier<SymbolLookup> loader) {
    this.name = name;
    this.loader = loader;
  }

  /** Whether the library is installed and exports the function. */
  public boolean has(String function) {
    try {
      return symbols().find(function).isPresent();
    } catch (RdmaException e) {
      return false;
    }
  }

  public Result call(String function, long... arguments) {
    long address = find(function);
    RawMemory.requireFlag(); // For the structs that a call leads to.
    return callAt(address, arguments);
  }

  /** Calls through a function pointer. */
  public static Result callAt(long function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
      MemorySegment target = MemorySegment.ofAddress(function);
      // Some providers fail without setting errno, and an earlier call's would then be blamed.
      Field.MEMORY.set(JAVA_INT, invoke(ERRNO_LOCATION, state, a), 0);
      long value = invoke(target, state, a);
      return new Result(value, state.get(JAVA_INT, 0)); // On Linux, errno is all the state.
    }
  }

  /** The file that {@code function} was loaded from, with links followed. It needs no Agrona. */
  public Path fileOf(String function) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long info = DL_INFO.allocate(arena);
      if (callAt(C.find("dladdr"), find(function), info).intValue() == 0) {
        throw new IOException("No file holds " + function);
      }
      return Path.of(Field.textAt(Field.MEMORY.get(JAVA_LONG, DL_FILE.in(info)))).toRealPath();
    }
  }

  private static long invoke(MemorySegment function, MemorySegment state, long[] a) {
    try {
      return (long) CALL.invokeExact(function, state, a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable e) {
      throw FastCall.rethrow(e);
    }
  }

  /** The function's address. */
  public long find(String function) {
    return symbols()
        .find(function)
        .orElseThrow(
            () ->
                new RdmaException(
                    Reason.ENVIRONMENT, name + " lacks " + function + ": install a later release"))
        .address();
  }

  private SymbolLookup symbols() {
    SymbolLookup loaded = symbols;
    if (loaded == null) {
      loaded = loader.get();
      symbols = loaded;
    }
    return loaded;
  }

  private static SymbolLookup load(String file, String debianPackage, String redHatPackage) {
    try {
      return SymbolLookup.libraryLookup(file, Arena.global());
    } catch (IllegalArgumentException e) {
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "Cannot load %s: install it (`apt-get install %s` or `dnf install %s`), or use a shm:// or iwarp:// address"
              .formatted(file, debianPackage, redHatPackage),
          e);
    }
  }
}
