package io.rrdma.ratis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterTest {
  @Test
  void addressesAreTakenAsTypedOrRefused() throws Exception {
    assertEquals(
        List.of("shm://a", "shm://b", "shm://c"), Cluster.addresses("SHM://a, shm://b/ ,shm://c"));
    assertEquals(3, Cluster.addresses(" IWARP ").stream().distinct().count());
    for (String wrong :
        List.of(
            "tcp", "shm://a,shm://b", "shm://a,shm://a,shm://b", "shm://a,shm://b,127.0.0.1:0")) {
      assertThrows(IllegalArgumentException.class, () -> Cluster.addresses(wrong), wrong);
    }
  }
}
