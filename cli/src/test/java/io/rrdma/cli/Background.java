package io.rrdma.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.console.Console;
import io.rrdma.testing.Await;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.CompletableFuture;

/** An {@code rrdma} command on a thread of this JVM, with both its outputs as one. */
public final class Background {
  private final StringWriter output = new StringWriter();
  private final CompletableFuture<Integer> exit = new CompletableFuture<>();

  public Background(String line) {
    PrintWriter writer = new PrintWriter(output);
    var command = Console.commandLine(new Rrdma()).setOut(writer).setErr(writer);
    Thread.ofPlatform().daemon().start(() -> exit.complete(command.execute(line.split(" +"))));
  }

  public String output() {
    return output.toString();
  }

  public void awaitOutput(String text) {
    Await.until(text, () -> exit.isDone() || output().contains(text));
    assertTrue(output().contains(text), this::output);
  }

  public String awaitExit(int status) {
    Await.until("the command ends", exit::isDone);
    assertEquals(status, exit.join(), this::output);
    return output();
  }
}
