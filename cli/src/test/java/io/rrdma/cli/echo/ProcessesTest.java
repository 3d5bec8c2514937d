package io.rrdma.cli.echo;

import io.rrdma.testing.TestEngine;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The base of the tests that start real processes. */
@Tag("host")
abstract class ProcessesTest {
  @TempDir Path directory;
  Processes processes;

  /** The adapter test mode changes nothing that concerns a process. */
  static List<TestEngine> engines() {
    return TestEngine.all().stream().filter(engine -> !engine.adapterTestMode()).toList();
  }

  @BeforeEach
  void open() {
    processes = new Processes(directory);
  }

  @AfterEach
  void close() {
    processes.close();
  }
}
