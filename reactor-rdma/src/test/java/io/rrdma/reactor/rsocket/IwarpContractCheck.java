package io.rrdma.reactor.rsocket;

class IwarpContractCheck extends ContractTest {
  IwarpContractCheck() {
    super("iwarp");
  }
}
