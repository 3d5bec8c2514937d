package io.rrdma.basics.log;

import static io.rrdma.basics.log.LogFollower.RING_BYTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogReplicationTest {
  private static final int LOG_BYTES = 12 * RING_BYTES + 777;
  private static final int CUTS = 2;
  private static final Pattern LISTENING = Pattern.compile("listening on (\\S+)\\R");

  @TempDir Path directory;
  private Program follower;
  private int cuts;

  @AfterEach
  void stopTheFollower() {
    follower.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void theLogIsWholeThoughItsFollowerIsKilledTwice(String engine)
      throws IOException, InterruptedException {
    byte[] bytes = new byte[LOG_BYTES];
    new Random(1).nextBytes(bytes);
    Path log = Files.write(directory.resolve("log"), bytes);
    // A start that is no multiple of the ring, so that the writes wrap around its end.
    Path copy = Files.write(directory.resolve("copy"), Arrays.copyOf(bytes, 1001));
    String address = startFollower(TestEngine.parse(engine).newAddress(), copy);

    int connections =
        LogLeader.replicate(
            address,
            log,
            stored -> {
              if (cuts < CUTS && stored > (cuts + 1) * 4L * RING_BYTES) {
                cuts++;
                follower.close();
                assertTrue(copy.toFile().length() < LOG_BYTES, "The cut came too late");
                startFollower(address, copy);
              }
            });

    assertEquals(CUTS + 1, connections);
    assertEquals(-1, Files.mismatch(log, copy));
  }

  private String startFollower(String address, Path file) {
    follower =
        new Program(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            LogFollower.class.getName(),
            address,
            file.toString());
    follower.awaitOutput("listening on");
    Matcher line = LISTENING.matcher("");
    Await.until("the line is whole", () -> line.reset(follower.output()).find());
    return line.group(1);
  }
}
