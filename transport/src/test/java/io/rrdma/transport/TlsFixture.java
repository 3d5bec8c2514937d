package io.rrdma.transport;

import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestAuthority.Issued;
import io.rrdma.transport.tls.Tls;
import java.nio.file.Path;

/** An authority, a server that it has certified, and a client that trusts it. */
record TlsFixture(TestAuthority authority, Tls server, Tls client) {
  static TlsFixture in(Path directory) {
    TestAuthority authority = new TestAuthority(directory, "root");
    Issued server = authority.issue("server", TestAuthority.LOCAL);
    return new TlsFixture(
        authority,
        Tls.pem(server.cert(), server.key(), authority.cert()),
        Tls.pem(null, null, authority.cert()).withServerName("localhost"));
  }

  /** An end that shows this certificate, and trusts the authority. */
  Tls showing(Issued issued) {
    return Tls.pem(issued.cert(), issued.key(), authority.cert()).withServerName("localhost");
  }
}
