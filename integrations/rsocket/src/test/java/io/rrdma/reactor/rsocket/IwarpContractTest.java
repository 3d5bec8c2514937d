package io.rrdma.reactor.rsocket;

class IwarpContractTest extends ContractTest {
  IwarpContractTest() {
    super("iwarp");
  }
}
