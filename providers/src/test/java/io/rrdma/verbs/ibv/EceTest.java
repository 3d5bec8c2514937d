package io.rrdma.verbs.ibv;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class EceTest {
  @Test
  void onlyOptionsOfTheSameVendorAreTaken() {
    Ece own = new Ece(0x15b3, 7);
    assertEquals(new Ece(0x15b3, 3), own.answering(new Ece(0x15b3, 3)));
    assertEquals(new Ece(0x15b3, 0), own.answering(new Ece(0x8086, 3)));
    assertEquals(new Ece(0x15b3, 0), own.answering(Ece.NONE));
  }
}
