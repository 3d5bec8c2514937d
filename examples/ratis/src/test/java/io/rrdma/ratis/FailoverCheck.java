package io.rrdma.ratis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

@Tag("host")
class FailoverCheck {
  @Test
  @Timeout(600)
  void everyAcknowledgedWriteSurvivesTwoKilledLeaders(
      @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
    Failover.Result result;
    try (Cluster cluster = new Cluster(Cluster.addresses("shm"), directory)) {
      result = Failover.run(cluster, System.out::println);
    }
    result.rounds().forEach(round -> assertNotEquals(round.killed(), round.elected()));
    assertEquals(
        List.of(false, true),
        result.rounds().stream().map(Failover.Round::throughSnapshot).toList());
    assertTrue(result.acknowledged().size() >= 1200);
    assertEquals(3, result.replicas().size());
    result.replicas().forEach(replica -> assertEquals(result.acknowledged(), replica));
  }
}
