package io.rrdma.cli.console;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Run;
import io.rrdma.verbs.RdmaException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Command;

class ConsoleTest {
  @Command(name = "fail")
  record Failing(RuntimeException failure) implements Runnable {
    @Override
    public void run() {
      throw failure;
    }
  }

  @Test
  void anExpectedFailureIsOneLineWhateverItsTextHolds() {
    var failure = new RdmaException(RdmaException.Reason.REJECTED, "no\nforged \u001b[2J");
    assertEquals(
        new Run(1, "", "rrdma: no\\u000aforged \\u001b[2J\n"), Run.of(new Failing(failure)));
  }

  @Test
  void aMissingFileIsNamed() {
    var failure = new UncheckedIOException(new NoSuchFileException("a.txt"));
    assertEquals(new Run(1, "", "rrdma: a.txt does not exist\n"), Run.of(new Failing(failure)));
  }

  @Test
  void aBugKeepsItsStackTrace() {
    Run run = Run.of(new Failing(new IllegalStateException("bug")));
    assertEquals(1, run.exitCode());
    assertTrue(run.err().contains("\tat "), run.err());
  }

  @Test
  void wrongUsageIsOneLineThatPointsToTheHelp() {
    Run run = Run.rrdma("--no-such-option");
    assertEquals(2, run.exitCode());
    assertEquals(1, run.err().lines().count());
    assertTrue(run.err().contains("rrdma --help"), run.err());
  }

  @Test
  void noArgumentsListTheCommands() {
    Run run = Run.rrdma();
    assertEquals(2, run.exitCode());
    assertTrue(run.err().contains("Commands:"), run.err());
  }
}
