package io.rrdma.cli.pingpong;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.Gid;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * What one end tells the other about a queue pair: a LID of 4 hexadecimal digits, numbers of 6 and
 * a GID of 32, with colons between them and a NUL at the end.
 */
record Card(int lid, List<Integer> numbers, Gid gid) {
  static final Gid NO_GID = new Gid(0, 0);

  private static final Pattern ZERO_GROUPS = Pattern.compile("(^|:)0(:0)+(:|$)");

  static int length(int numbers) {
    return 5 + 7 * numbers + 33;
  }

  static Card parse(String text) {
    if (!text.matches("\\p{XDigit}{4}:(\\p{XDigit}{6}:)+\\p{XDigit}{32}\0")) {
      throw new CommandFailure("The peer is not the same kind of pingpong: check both commands");
    }
    String[] parts = text.split(":", -1);
    String gid = parts[parts.length - 1];
    return new Card(
        Integer.parseInt(parts[0], 16),
        Arrays.stream(parts, 1, parts.length - 1).map(part -> Integer.parseInt(part, 16)).toList(),
        new Gid(
            HexFormat.fromHexDigitsToLong(gid, 0, 16), HexFormat.fromHexDigitsToLong(gid, 16, 32)));
  }

  int number(int index) {
    return numbers.get(index);
  }

  String format() {
    StringBuilder text = new StringBuilder("%04x:".formatted(lid));
    numbers.forEach(number -> text.append("%06x:".formatted(number)));
    return text + gidDigits() + '\0';
  }

  /** The GID as {@code inet_ntop} writes it. */
  String gidText() {
    InetAddress address;
    try {
      address = InetAddress.getByAddress(HexFormat.of().parseHex(gidDigits()));
    } catch (UnknownHostException e) {
      throw new IllegalStateException(e);
    }
    String text = address.getHostAddress();
    if (address instanceof Inet4Address) {
      return "::ffff:" + text;
    }
    return ZERO_GROUPS
        .matcher(text)
        .results()
        .reduce((best, next) -> zeros(next) > zeros(best) ? next : best)
        .map(run -> text.substring(0, run.start()) + "::" + text.substring(run.end()))
        .orElse(text);
  }

  private String gidDigits() {
    return "%016x%016x".formatted(gid.high(), gid.low());
  }

  private static int zeros(MatchResult run) {
    return run.group().replace(":", "").length();
  }
}
