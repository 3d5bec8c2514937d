package io.rrdma.cm.rdmacm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rrdma.cm.Address;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.verbs.RdmaException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class NoDeviceTest {
  @Test
  void aMachineWithoutRdmaIsToldWhatIsMissingAndWhatWorksInstead() {
    assumeFalse(Files.exists(Path.of("/dev/infiniband")), "this machine has a device");
    try (ConnectionManager manager = ConnectionManager.open()) {
      Address address = Address.parse("rdma://127.0.0.1:0");
      var failure = assertThrows(RdmaException.class, () -> manager.listen(address, _ -> {}));
      assertEquals(RdmaException.Reason.ENVIRONMENT, failure.reason());
      assertTrue(
          failure.getMessage().matches("(There is no RDMA device|Cannot load lib).*iwarp://.*"),
          failure::getMessage);
    }
  }
}
