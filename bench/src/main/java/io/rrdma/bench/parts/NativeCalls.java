package io.rrdma.bench.parts;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.AddressVector;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * One post and one poll on a provider that does next to nothing, through the {@code rdma} engine
 * and from C. The difference is what the binding costs.
 */
@State(Scope.Thread)
@SuppressWarnings("restricted")
public class NativeCalls {
  static final int ROUNDS = 1000;
  private static final MethodHandle FROM_C =
      Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_INT));

  private final MemorySegment loopInC = loadProvider().findOrThrow("post_and_poll");

  private final Loopback adapter =
      new Loopback("null_0", _ -> new AddressVector(1, 1, 0, null, 0, 1));

  @Benchmark
  public long postAndPollFromJava() {
    adapter.postSend();
    return adapter.complete(1);
  }

  @Benchmark
  @OperationsPerInvocation(ROUNDS)
  public long postAndPollFromC() {
    try {
      return (long) FROM_C.invokeExact(loopInC, ROUNDS);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  @TearDown
  public void close() {
    adapter.close();
  }

  /** It bears libibverbs' name, so the loader gives it to the engine in place of the real one. */
  private static SymbolLookup loadProvider() {
    try (InputStream source = NativeCalls.class.getResourceAsStream("null-provider.c")) {
      Path library = Files.createTempFile("rrdma-null-provider", ".so");
      library.toFile().deleteOnExit();
      Process compiler =
          new ProcessBuilder(
                  "cc",
                  "-O2",
                  "-shared",
                  "-fPIC",
                  "-Wl,-soname,libibverbs.so.1",
                  "-o",
                  library.toString(),
                  "-xc",
                  "-")
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      try (OutputStream in = compiler.getOutputStream()) {
        Objects.requireNonNull(source).transferTo(in);
      }
      if (compiler.onExit().join().exitValue() != 0) {
        throw new IOException("cc failed");
      }
      return SymbolLookup.libraryLookup(library, Arena.global());
    } catch (IOException e) {
      throw new CommandFailure(
          "The stand-in provider did not compile: install gcc and libibverbs-dev", e);
    }
  }
}
