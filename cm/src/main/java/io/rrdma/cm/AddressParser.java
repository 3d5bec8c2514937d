package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns what a person typed into an address, or says what is wrong with it. */
final class AddressParser {
  private static final List<String> SCHEMES = List.of(Address.SHM, "rdma", "iwarp");
  private static final String FORMS =
      "write shm://NAME, rdma://HOST:PORT, iwarp://HOST:PORT or HOST:PORT";
  private static final int MAX_TEXT = 1024;
  private static final int MAX_SHOWN = 100;

  /** Pasted and saved text also brings no-break spaces and byte-order marks. */
  private static final Pattern MARGINS =
      Pattern.compile("^[\\s\\p{Z}\\x{FEFF}]+|[\\s\\p{Z}\\x{FEFF}]+$");

  private static final Pattern SHM_NAME = Pattern.compile("[A-Za-z0-9._-]{1,64}");
  private static final Pattern HOST_NAME =
      Pattern.compile("(?=.{1,254}$)([a-z0-9_-]{1,63}(\\.|$))+");
  private static final String OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
  private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
  private static final Pattern BRACKETED =
      Pattern.compile("\\[([0-9A-Fa-f:.]+)(%[A-Za-z0-9._-]+)?]");
  private static final Pattern ZERO_GROUPS = Pattern.compile("(^|:)0(:0)+(:|$)");

  private final String typed;

  AddressParser(String typed) {
    this.typed = typed;
  }

  Address parse() {
    if (typed.length() > MAX_TEXT) {
      throw bad("it is too long", FORMS);
    }
    String rest = MARGINS.matcher(typed).replaceAll("");
    if (rest.isEmpty()) {
      throw bad("it is empty", FORMS);
    }
    String scheme = "";
    int separator = rest.indexOf("://");
    if (separator >= 0) {
      scheme = rest.substring(0, separator).toLowerCase(Locale.ROOT);
      rest = rest.substring(separator + 3);
      if (!SCHEMES.contains(scheme)) {
        throw bad("the scheme is none of " + String.join(", ", SCHEMES), FORMS);
      }
    } else if (SCHEMES.stream().anyMatch(known -> lacksSlashes(known))) {
      throw bad("the scheme is not followed by ://", FORMS);
    }
    rest = rest.replaceFirst("/+$", "");
    return scheme.equals(Address.SHM) ? named(rest) : socket(scheme, rest);
  }

  /** The shortest form, as RFC 5952 gives it for IPv6. */
  static String canonical(InetAddress address) {
    String[] parts = address.getHostAddress().split("%", 2);
    String groups = parts[0];
    String shortest =
        ZERO_GROUPS
            .matcher(groups)
            .results()
            .max(Comparator.comparingInt(AddressParser::zeros))
            .map(run -> groups.substring(0, run.start()) + "::" + groups.substring(run.end()))
            .orElse(groups);
    return parts.length == 1 ? shortest : shortest + "%" + parts[1];
  }

  private static int zeros(MatchResult run) {
    return run.group().replace(":", "").length();
  }

  /** True for {@code shm:name}, and false for {@code rdma:7471}, which names a host. */
  private boolean lacksSlashes(String scheme) {
    return typed.strip().toLowerCase(Locale.ROOT).matches(scheme + ":(?![0-9]+/*$).*");
  }

  private Address named(String name) {
    if (!SHM_NAME.matcher(name).matches() || name.equals(".") || name.equals("..")) {
      throw bad(
          name.contains(":") ? "an shm address has no port" : "that is not an shm name",
          "use 1 to 64 letters, digits, '.', '_' or '-', as in shm://orders");
    }
    return new Address(Address.SHM, name, 0);
  }

  private Address socket(String scheme, String rest) {
    if (rest.contains("/")) {
      throw bad("it has a path", "end it after the port, as in node1:7471");
    }
    int colon = rest.lastIndexOf(':');
    if (colon < 0 || colon == rest.length() - 1 || rest.endsWith("]")) {
      throw bad("it has no port", FORMS);
    }
    String host = host(rest.substring(0, colon));
    String port = rest.substring(colon + 1);
    if (!port.matches("[0-9]{1,5}") || Integer.parseInt(port) > 65535) {
      throw bad("the port is not a number from 0 to 65535", "write one such as 7471");
    }
    return new Address(scheme, host, Integer.parseInt(port));
  }

  private String host(String host) {
    if (host.isEmpty() || host.equals("*")) {
      throw bad("it has no host", "name one, or use 0.0.0.0 to listen on every interface");
    }
    if (host.startsWith("[")) {
      return ipv6(host);
    }
    if (host.contains(":")) {
      throw bad("it has more than one colon", "put an IPv6 address in brackets: [::1]:7471");
    }
    if (host.matches("[0-9.]+") && !IPV4.matcher(host).matches()) {
      throw bad(
          "the host is not an IPv4 address",
          "write four numbers from 0 to 255, without leading zeros");
    }
    String name = host.toLowerCase(Locale.ROOT);
    if (!HOST_NAME.matcher(name).matches()) {
      throw bad("the host is not a name", "use letters, digits, '.', '_' and '-'");
    }
    return name;
  }

  private String ipv6(String host) {
    Matcher parts = BRACKETED.matcher(host);
    try {
      if (parts.matches()) {
        String zone = parts.group(2);
        return canonical(Inet6Address.ofLiteral(parts.group(1))) + (zone == null ? "" : zone);
      }
    } catch (IllegalArgumentException _) {
      // Reported below, like any other text in brackets.
    }
    throw bad("the brackets do not hold an IPv6 address", "write one such as [::1]:7471");
  }

  private RdmaException bad(String cause, String remedy) {
    String shown = typed.length() > MAX_SHOWN ? typed.substring(0, MAX_SHOWN) + "..." : typed;
    return new RdmaException(
        RdmaException.Reason.BAD_ADDRESS,
        "Bad address '" + Text.printable(shown) + "', " + cause + ": " + remedy);
  }
}
