package io.rrdma.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shm://Orders.v2_a-b        | shm://Orders.v2_a-b
          '  SHM://orders/ '         | shm://orders
          RDMA://Node1.Example:7471/ | rdma://node1.example:7471
          iwarp://10.0.0.1:0         | iwarp://10.0.0.1:0
          node1:07471                | node1:7471
          rdma:7471                  | rdma:7471
          [::1]:7471                 | [::1]:7471
          [0:0:0:0:0:0:0:1]:7471/    | [::1]:7471
          iwarp://[::]:1             | iwarp://[::]:1
          [2001:DB8:0:0:1:0:0:1]:1   | [2001:db8::1:0:0:1]:1
          [2001:db8:0:0:1:0:0:0]:1   | [2001:db8:0:0:1::]:1
          [fe80::1%eth0]:1           | [fe80::1%eth0]:1
          """)
  void takesWhatPeopleType(String typed, String canonical) {
    Address address = Address.parse(typed);
    assertEquals(canonical, address.toString());
    assertEquals(Address.parse(canonical), address);
    assertEquals(Address.parse(canonical).hashCode(), address.hashCode());
  }

  @Test
  void ignoresWhatPastingAndSavingAdd() {
    String pasted = (char) 0xFEFF + "shm://orders" + (char) 0xA0 + "\r\n";
    assertEquals(Address.parse("shm://orders"), Address.parse(pasted));
  }

  @Test
  void exposesItsParts() {
    Address bare = Address.parse("[::1]:7471");
    assertEquals("", bare.scheme());
    assertEquals("::1", bare.host());
    assertEquals(7471, bare.port());
    assertNotEquals(bare, Address.parse("iwarp://[::1]:7471"));
    assertNotEquals(Address.parse("shm://a"), Address.parse("shm://A"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                  | empty
          tcp://node1:1       | scheme is none of
          shm:orders          | not followed by ://
          rdma:/node1:1       | not followed by ://
          shm://              | not an shm name
          shm://..            | not an shm name
          shm://a/b           | not an shm name
          shm://orders:7471   | has no port
          node1               | no port
          node1:              | no port
          [::1]               | no port
          :7471               | no host
          node1:65536         | from 0 to 65535
          node1:-1            | from 0 to 65535
          ::1:7471            | in brackets
          [node1]:7471        | do not hold an IPv6 address
          [1:2]:7471          | do not hold an IPv6 address
          10.0.0.256:1        | not an IPv4 address
          010.0.0.1:1         | leading zeros
          node 1:1            | not a name
          a..b:1              | not a name
          iwarp://node1:1/x   | has a path
          """)
  void namesWhatIsWrong(String typed, String cause) {
    RdmaException e = assertThrows(RdmaException.class, () -> Address.parse(typed));
    assertEquals(RdmaException.Reason.BAD_ADDRESS, e.reason());
    assertTrue(e.getMessage().contains(cause), e.getMessage());
  }

  @Test
  void boundsNames() {
    assertEquals(64, Address.parse("shm://" + "a".repeat(64)).host().length());
    assertThrows(RdmaException.class, () -> Address.parse("shm://" + "a".repeat(65)));
    assertThrows(RdmaException.class, () -> Address.parse("a".repeat(1_000_000) + ":1"));
  }

  @Test
  void quotesBadTextOnOneLine() {
    RdmaException e = assertThrows(RdmaException.class, () -> Address.parse("a\nb:1"));
    assertFalse(e.getMessage().contains("\n"));
  }
}
