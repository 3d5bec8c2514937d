package io.rrdma.transport.seal;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.crypto.BadPaddingException;
import org.jspecify.annotations.Nullable;

/**
 * Puts an engine's failures into words that name the cause and the remedy. The JDK tells alerts and
 * wrong names apart by their text alone. What matches nothing here keeps that text.
 */
final class TlsCauses {
  private static final Pattern ALERT = Pattern.compile("Received fatal alert: (\\w+)");
  private static final Pattern WRONG_NAME =
      Pattern.compile("No subject alternative|No name matching|Illegal given domain name");
  private static final int MOST_CAUSES = 8;

  private TlsCauses() {}

  /** The text may quote a peer's certificate. */
  static RdmaException of(String text, @Nullable Throwable cause) {
    return new RdmaException(RdmaException.Reason.TLS_FAILED, Text.printable(text), cause);
  }

  /** Either end may read this, and it fits a rejection. */
  static RdmaException oneEndOnly(boolean serverHasIt) {
    return of(
        serverHasIt
            ? "The server requires TLS, and the client has none: give the client TLS, such as tlsCa"
            : "The client requires TLS, and the server has none: give the server TLS, such as tlsCert",
        null);
  }

  /** What is wrong with a certificate's dates, to follow the words "the certificate", or null. */
  static @Nullable String outOfDate(@Nullable Certificate certificate) {
    if (certificate instanceof X509Certificate dated) {
      Instant from = dated.getNotBefore().toInstant();
      Instant until = dated.getNotAfter().toInstant();
      if (Instant.now().isAfter(until)) {
        return "has expired, at " + until + ": renew it";
      } else if (Instant.now().isBefore(from)) {
        return "is not valid before " + from + ": check the clocks";
      }
    }
    return null;
  }

  /** {@code shown} is this end's own certificate. */
  static RdmaException failed(
      Throwable error, Address peer, TlsOffer offer, @Nullable Certificate shown) {
    List<Throwable> chain =
        Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(MOST_CAUSES).toList();
    Throwable root = chain.getLast();
    String detail = root.getMessage() == null ? root.toString() : root.getMessage();
    Matcher alert = ALERT.matcher(detail);
    String theirs = "The certificate of " + peer;
    String text;
    if (has(chain, CertificateExpiredException.class)) {
      text = theirs + " has expired, or its issuer's has (" + detail + "): renew it";
    } else if (has(chain, CertificateNotYetValidException.class)) {
      text = theirs + " is not yet valid (" + detail + "): check the clocks";
    } else if (has(chain, CertPathBuilderException.class)
        || has(chain, CertPathValidatorException.class)) {
      text =
          "%s is unknown, or not trusted (%s): put its authority into this end's tlsCa, and its whole chain into that end's tlsCert"
              .formatted(theirs, detail);
    } else if (chain.stream().anyMatch(TlsCauses::isWrongName)) {
      text =
          "%s is not for the name %s: connect by a name that it has, or set tlsServerName"
              .formatted(theirs, offer.serverName);
    } else if (has(chain, CertificateException.class)) {
      text = theirs + " was refused: " + detail;
    } else if (has(chain, BadPaddingException.class)) {
      text = "A TLS record from " + peer + " was altered, dropped or repeated on its way";
    } else if (alert.find()) {
      text = peer + " " + alerted(alert.group(1), offer, shown);
    } else if (detail.contains("Empty client certificate chain")) {
      text = peer + " showed no certificate, and tlsClientAuth is set: give it a tlsCert";
    } else {
      text = "TLS with " + peer + " failed: " + detail;
    }
    return of(text, error);
  }

  private static String alerted(String alert, TlsOffer offer, @Nullable Certificate shown) {
    String dates = outOfDate(shown);
    if (alert.equals("certificate_required")) {
      return "demands a client certificate, and this end has none that it accepts: set tlsCert";
    } else if (alert.equals("bad_record_mac")) {
      return "got a TLS record that was altered, dropped or repeated on its way";
    } else if (!alert.contains("certificate") && !alert.equals("unknown_ca")) {
      return "ended TLS with the alert " + alert + ": its log says why";
    } else if (dates != null) {
      return "refused this end's certificate, which " + dates;
    }
    return "refused this end's certificate (%s): it is unknown to that end's tlsCa, or is not for %s"
        .formatted(alert, offer.accepted ? "the name that it asked for" : "a client");
  }

  private static boolean isWrongName(Throwable error) {
    return error instanceof CertificateException
        && WRONG_NAME.matcher(String.valueOf(error.getMessage())).lookingAt();
  }

  private static boolean has(List<Throwable> chain, Class<?> type) {
    return chain.stream().anyMatch(type::isInstance);
  }
}
