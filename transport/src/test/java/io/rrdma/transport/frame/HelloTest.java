package io.rrdma.transport.frame;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.RdmaException;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class HelloTest {
  @Test
  void bothEndsKeepTheNewestCommonVersionAndTheCommonFeatures() {
    Hello own = hello(1, 0x80_0103);
    Hello later = hello(7, 0x80_0206);
    Hello.Terms terms = own.agree(Hello.decode(later.encode()));
    assertEquals(new Hello.Terms(1, 0x80_0002, 8192, 1 << 20, 16), terms);
    assertEquals(terms, later.agree(Hello.decode(own.encode())));
  }

  @Test
  void featuresLieInTheBytesThatVersionOneLeftZeroAndDidNotCheck() {
    byte[] bytes = hello(1, 0x03_0201).encode();
    assertEquals("[16, 1, 2, 3]", Arrays.toString(Arrays.copyOfRange(bytes, 24, 28)));
  }

  @Test
  void aPeerWithNoCommonVersionIsRefusedByName() {
    byte[] bytes = hello(7, 0).encode();
    bytes[5] = 2;
    String words = assertThrows(RdmaException.class, () -> Hello.decode(bytes)).getMessage();
    assertTrue(words.contains("versions 2 to 7"), words);
  }

  private static Hello hello(int version, int features) {
    return new Hello(version, features, 16, 8192, 1000, 1 << 20, 2 << 20, 16, Hello.ANY);
  }
}
