package io.rrdma.bench.peers;

import io.netty.handler.ssl.SslContextBuilder;
import io.rrdma.bench.subject.BenchTls;
import java.io.IOException;
import java.security.GeneralSecurityException;

/** {@link BenchTls} for the peers that run on Netty. */
final class NettyTls {
  private NettyTls() {}

  static SslContextBuilder server(BenchTls.ServerKey key) {
    return SslContextBuilder.forServer(key.managers()).protocols(BenchTls.PROTOCOL);
  }

  static SslContextBuilder client(String announced) throws IOException, GeneralSecurityException {
    return SslContextBuilder.forClient()
        .trustManager(BenchTls.trusting(announced))
        .protocols(BenchTls.PROTOCOL);
  }
}
