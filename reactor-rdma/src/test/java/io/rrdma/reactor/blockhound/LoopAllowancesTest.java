package io.rrdma.reactor.blockhound;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class LoopAllowancesTest {
  @Test
  void everyAllowanceNamesAMethodThatExists() throws ClassNotFoundException {
    for (String allowance : LoopAllowances.METHODS) {
      int mark = allowance.indexOf('#');
      Class<?> type =
          Class.forName(allowance.substring(0, mark), false, getClass().getClassLoader());
      assertTrue(
          Arrays.stream(type.getDeclaredMethods())
              .anyMatch(method -> method.getName().equals(allowance.substring(mark + 1))),
          allowance);
    }
  }
}
