package io.rrdma.cm.rdmacm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ListenOptions;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AckTimeoutTest {
  @ParameterizedTest
  @CsvSource({
    "1, 1",
    "8192, 1",
    "8193, 2",
    "67108864, 14",
    "67108865, 15",
    "500000000, 17",
    "3600000000000, 30"
  })
  void isRoundedUpAndNeverMeansForEver(long nanos, int exponent) {
    assertEquals(exponent, KernelId.ackExponent(Duration.ofNanos(nanos)));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 0, 3601, Long.MAX_VALUE})
  void mustBePositiveAndAtMostAnHour(long seconds) {
    Duration wrong = Duration.ofSeconds(seconds);
    assertThrows(
        IllegalArgumentException.class, () -> ConnectOptions.defaults().withAckTimeout(wrong));
    assertThrows(
        IllegalArgumentException.class, () -> ListenOptions.defaults().withAckTimeout(wrong));
  }
}
