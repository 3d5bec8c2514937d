package io.rrdma.basics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.TestEngine;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class ProgramsTest {
  @Test
  void theGreeterGreetsAndSpells() {
    assertEquals("hello Ada\n[R, D, M, A]\n", outputOf(Greeter::main));
  }

  @Test
  void theEmbeddedEchoGetsItsMessageBack() {
    assertEquals("[hello]\n", outputOf(EmbeddedEcho::main));
  }

  private static String outputOf(Consumer<String[]> main) {
    PrintStream original = System.out;
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    System.setOut(new PrintStream(output, true, UTF_8));
    try {
      main.accept(new String[] {TestEngine.parse("shm").newAddress()});
    } finally {
      System.setOut(original);
    }
    return output.toString(UTF_8);
  }
}
