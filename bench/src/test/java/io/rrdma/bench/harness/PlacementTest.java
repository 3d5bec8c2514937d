package io.rrdma.bench.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class PlacementTest {
  @Test
  void applicationThreadsGetSpareCoresButNeverTheServers() {
    assertEquals(List.of(4, 4), Placement.defaultCores(List.of(4)));
    assertEquals(List.of(0, 1), Placement.defaultCores(List.of(0, 1)));
    assertEquals(List.of(6, 7, 3, 4, 5), Placement.defaultCores(List.of(0, 1, 2, 3, 4, 5, 6, 7)));
  }
}
