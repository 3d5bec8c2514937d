package io.rrdma.cm.rdmacm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.DeviceAttributes;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Handshake;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RejectionsTest {
  @ParameterizedTest
  @CsvSource({
    "irdma, true, 0x8086, -104, 0, NO_LISTENER",
    "irdma, true, 0x8086, -111, 0, rejected",
    "irdma, true, 0x8086, -111, 9, rejected",
    "siw, true, 0x626d74, -104, 0, rejected",
    "siw, true, 0x626d74, -111, 0, NO_LISTENER",
    "an unknown driver, true, 1, -104, 9, rejected",
    "RoCE, false, 0x8086, 8, 148, NO_LISTENER",
    "RoCE, false, 0x8086, 28, 148, rejected",
    "RoCE, false, 0x8086, 10, 148, CONNECTION_LOST"
  })
  void eachDriversStatusMeansWhatItDoesThere(
      String driver, boolean iwarp, int vendor, int status, int bytes, String expected) {
    RdmaException failure =
        Rejections.failureIn(
            new ChannelEvent(
                ChannelEvent.Type.REJECTED, status, new Handshake(new byte[bytes], 0, 0, 0, 0)),
            new DeviceAttributes(1, iwarp, "", vendor, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471));
    assertEquals(expected, failure == null ? "rejected" : failure.reason().name(), driver);
  }
}
