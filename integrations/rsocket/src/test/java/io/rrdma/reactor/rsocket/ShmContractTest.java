package io.rrdma.reactor.rsocket;

class ShmContractTest extends ContractTest {
  ShmContractTest() {
    super("shm");
  }
}
