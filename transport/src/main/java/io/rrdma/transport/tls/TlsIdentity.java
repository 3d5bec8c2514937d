package io.rrdma.transport.tls;

import io.rrdma.verbs.report.Text;
import java.security.Principal;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * Who a peer has proved to be.
 *
 * @param chain the certificates that it showed, its own first
 */
public record TlsIdentity(List<X509Certificate> chain) implements Principal {
  /** The tags of a DNS name, a URI and an IP address in RFC 5280. */
  private static final Set<Integer> NAME_KINDS = Set.of(2, 6, 7);

  public TlsIdentity {
    chain = List.copyOf(chain);
    if (chain.isEmpty()) {
      throw new IllegalArgumentException("An identity needs a certificate");
    }
  }

  /** The subject, or if that is empty the first alternative name. */
  @Override
  public String getName() {
    String subject = subject();
    return subject.isEmpty() ? names().stream().findFirst().orElse("") : subject;
  }

  /** The subject as RFC 2253 writes it, such as {@code CN=billing,O=Example}. It may be empty. */
  public String subject() {
    return chain.getFirst().getSubjectX500Principal().getName();
  }

  /** The subject's alternative names: DNS names, URIs such as a SPIFFE id, and IP addresses. */
  public List<String> names() {
    Collection<List<?>> names;
    try {
      names = chain.getFirst().getSubjectAlternativeNames();
    } catch (CertificateParsingException malformed) {
      return List.of();
    }
    return names == null
        ? List.of()
        : names.stream()
            .filter(name -> name.getFirst() instanceof Integer kind && NAME_KINDS.contains(kind))
            .map(name -> (String) name.get(1))
            .toList();
  }

  @Override
  public String toString() {
    return Text.printable((subject() + " " + names()).strip());
  }
}
