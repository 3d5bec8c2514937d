package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * HotSpot inlines to a depth of 15, and the path of a message is deeper. Where the limit falls
 * among small methods, each store and bounds check becomes a call, which costs a round trip about a
 * fifth more time. So the path is cut at these methods, which then compile with all that they call.
 * A stream's offer is inlined into its caller only if its rare branch is cut off too. Length is the
 * only way for a library to keep a method out of line at no cost.
 */
class OutOfLineTest {
  /** HotSpot's {@code FreqInlineSize}. */
  private static final int LONGEST_INLINED = 325;

  @ParameterizedTest
  @CsvSource({
    "io.rrdma.transport.flow.Express, trySend",
    "io.rrdma.transport.Outbound, offerQueued",
    "io.rrdma.reactor.Session, onMessage",
    "io.rrdma.reactor.OutgoingCall, sendOpening"
  })
  void theMethodIsTooLongToBeInlined(Class<?> type, String name) throws IOException {
    try (InputStream in = type.getResourceAsStream(type.getSimpleName() + ".class")) {
      int bytecodes =
          ClassFile.of().parse(in.readAllBytes()).methods().stream()
              .filter(method -> method.methodName().equalsString(name))
              .map(method -> method.findAttribute(Attributes.code()).orElseThrow().codeLength())
              .findAny()
              .orElseThrow();
      assertTrue(bytecodes > LONGEST_INLINED, name + " has only " + bytecodes + " bytecodes");
    }
  }
}
