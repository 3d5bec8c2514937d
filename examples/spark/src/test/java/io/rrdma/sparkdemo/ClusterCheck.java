package io.rrdma.sparkdemo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.sparkdemo.cluster.StandaloneCluster;
import io.rrdma.sparkdemo.cluster.Submission;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The shuffle manager on a cluster of real processes, beside the stock shuffle. Package this module
 * first: the cluster runs its jars.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ClusterCheck {
  private static final Path BUILD = Path.of("target").toAbsolutePath();
  private static final Path JAR = BUILD.resolve("cluster-scenes.jar");
  private static final long MIB = 1 << 20;

  private static StandaloneCluster cluster;
  private static Properties stock;

  @BeforeAll
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  static void startTheClusterAndRunTheStockShuffle() throws IOException {
    Files.deleteIfExists(JAR);
    String[] pack = {
      "cf",
      JAR.toString(),
      "-C",
      "target/classes",
      "io",
      "-C",
      "target/test-classes",
      "io/rrdma/sparkdemo/ClusterScenes.class",
      "-C",
      "target/test-classes",
      "io/rrdma/sparkdemo/HardShuffles.class"
    };
    assertEquals(0, ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, pack));
    cluster = new StandaloneCluster(BUILD);
    cluster.start(false);
    stock = run(Submission.STOCK);
  }

  @AfterAll
  static void noProcessIsLeft() {
    List<ProcessHandle> processes = ProcessHandle.current().descendants().toList();
    cluster.close();
    assertEquals(List.of(), processes.stream().filter(ProcessHandle::isAlive).toList());
  }

  @Test
  void sparksOwnClassPathHasNothingOfOurs() throws IOException {
    try (Stream<Path> jars = Files.list(BUILD.resolve("spark/jars"))) {
      String names = jars.map(Path::getFileName).toList().toString();
      assertTrue(names.contains("spark-core"), names);
      assertFalse(names.matches(".*(rrdma|agrona|disruptor).*"), names);
    }
  }

  @Test
  void sparksEncryptionWithoutTlsIsRefusedAtStart() {
    assertRefused(
        "cannot honour spark.network.crypto.enabled=true",
        "spark.authenticate=true",
        "spark.authenticate.secret=unused",
        "spark.network.crypto.enabled=true");
  }

  @Test
  void aMisspeltSettingIsRefusedAtStart() {
    assertRefused("no setting spark.shuffle.rrdma.engin.", "spark.shuffle.rrdma.engin=shm");
  }

  @Nested
  class OnShm extends OnEngine {
    OnShm() {
      super("shm", "bytesOnShm");
    }
  }

  @Nested
  class OnIwarp extends OnEngine {
    OnIwarp() {
      super("iwarp", "bytesOnIwarp");
    }
  }

  /** One application plays all scenes, since starting one is most of its cost. */
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class OnEngine {
    private final String engine;
    private final String engineBytes;
    private Properties seen;

    OnEngine(String engine, String engineBytes) {
      this.engine = engine;
      this.engineBytes = engineBytes;
    }

    @BeforeAll
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void play() throws IOException {
      seen = run(engine);
    }

    @ParameterizedTest
    @ValueSource(
        strings = {"sort", "aggregation", "join", "empty", "2000", "2001", "64m", "208m", "fifty"})
    void theResultIsTheStockShufflesAndEachRemoteByteCameThroughUs(String scene) {
      assertResultIsStock(scene);
      assertEquals(0, figure(scene + ".failedTasks"));
      long remote = figure(scene + ".remoteBytes");
      assertTrue(remote > 0);
      assertEquals(remote, figure(scene + "." + engineBytes));
      assertEquals(remote, figure(scene + ".bytesRead") + figure(scene + ".bytesReceived"));
      assertEquals(figure(scene + ".remoteBlocks"), figure(scene + ".blocksFetched"));
    }

    @Test
    void largeBlocksAreReadAndSmallOnesComeAsMessages() {
      assertEquals(figure("sort.remoteBytes"), figure("sort.bytesRead"));
      assertEquals(figure("2000.remoteBytes"), figure("2000.bytesReceived"));
    }

    @Test
    void adaptiveExecutionSplitsTheSkewedPartition() {
      assertTrue(fact(seen, "join.result").matches("200000 rows.* a skewed partition split"));
    }

    @Test
    void aShuffleWithNoRowsFetchesNothing() {
      assertResultIsStock("noRows");
      assertEquals(0, figure("noRows.blocksFetched"));
    }

    /** Spark has 48 MiB in flight, and fetches a block of over 200 MiB to disk. */
    @Test
    void oneBlockMayExceedWhatIsInFlightAndWhatMemoryTakes() {
      assertEquals(1, figure("64m.remoteBlocks"));
      assertTrue(figure("64m.remoteBytes") > 64 * MIB);
      assertEquals(0, figure("64m.remoteBytesToDisk"));
      assertEquals(1, figure("208m.remoteBlocks"));
      assertTrue(figure("208m.remoteBytesToDisk") > 208 * MIB);
    }

    @Test
    void anExecutorThatIsKilledDuringTheFetchCostsAStageAndNoRow() {
      assertResultIsStock("killed");
      assertTrue(figure("killed.fetchFailures") > 0);
      assertTrue(figure("killed.repeatedMapStages") > 0);
      assertNothingIsHeld("end");
    }

    @Test
    void afterFiftyShufflesNothingIsLeft() {
      assertTrue(figure("during.kernelShuffleMappings") > 0, "the kernel's list shows a mapping");
      assertNothingIsHeld("after");
      // Spark opens a few sockets as it needs them. One leak in each shuffle would make 25 or more.
      for (String level : List.of("kernelDescriptors", "kernelShmMappings")) {
        long growth = figure("after." + level) - figure("before." + level);
        assertTrue(growth < 10, level + " grew by " + growth);
      }
    }

    private void assertNothingIsHeld(String moment) {
      ClusterScenes.HELD.forEach(level -> assertEquals(0, figure(moment + "." + level), level));
    }

    private void assertResultIsStock(String scene) {
      assertEquals(fact(stock, scene + ".result"), fact(seen, scene + ".result"));
    }

    private long figure(String name) {
      return Long.parseLong(fact(seen, name));
    }
  }

  private static void assertRefused(String words, String... settings) {
    String logs = assertThrows(IOException.class, () -> run("shm", settings)).getMessage();
    assertTrue(logs.contains("Error initializing SparkContext") && logs.contains(words), logs);
  }

  private static String fact(Properties facts, String name) {
    return Objects.requireNonNull(facts.getProperty(name), name);
  }

  private static Properties run(String shuffle, String... settings) throws IOException {
    Process driver =
        cluster.submit(
            new Submission(
                JAR,
                ClusterScenes.class.getName(),
                shuffle,
                Submission.QUICK_START,
                List.of(settings)));
    // A read from a pipe cannot be interrupted, so the deadline is the process's.
    var _ =
        driver
            .onExit()
            .completeOnTimeout(driver, 8, TimeUnit.MINUTES)
            .thenAccept(late -> late.toHandle().destroyForcibly());
    String output = new String(driver.getInputStream().readAllBytes(), UTF_8);
    Files.writeString(
        BUILD.resolve("cluster-" + shuffle + (settings.length > 0 ? "-refused" : "") + ".log"),
        output + cluster.logs());
    cluster.awaitSuccess(driver);
    Properties facts = new Properties();
    facts.load(new StringReader(output));
    return facts;
  }
}
