package io.rrdma.testing;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/** Answers for the names under {@code .test}, so that no test asks a real name server. */
public final class TestNames extends InetAddressResolverProvider {
  /** Stands for 127.0.0.2 and then 127.0.0.1. */
  public static final String TWO_ADDRESSES = "two.test";

  /** A name that ends so is not answered until {@link #ANSWERS} has a permit. */
  public static final String SLOW = "slow.test";

  public static final Semaphore ANSWERS = new Semaphore(0);

  /** Names that a test has given IP addresses, with commas between them. */
  public static final Map<String, String> GIVEN = new ConcurrentHashMap<>();

  /** How often each name has been looked up. */
  public static final Map<String, Integer> ASKED = new ConcurrentHashMap<>();

  public TestNames() {}

  @Override
  public String name() {
    return "names under .test";
  }

  @Override
  public InetAddressResolver get(Configuration configuration) {
    InetAddressResolver builtin = configuration.builtinResolver();
    return new InetAddressResolver() {
      @Override
      public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
          throws UnknownHostException {
        if (host.equals(TWO_ADDRESSES)) {
          return Stream.of("127.0.0.2", "127.0.0.1").map(InetAddress::ofLiteral);
        }
        ASKED.merge(host, 1, Integer::sum);
        String given = GIVEN.get(host);
        if (given != null) {
          return Stream.of(given.split(",")).map(InetAddress::ofLiteral);
        }
        if (host.endsWith(SLOW)) {
          ANSWERS.acquireUninterruptibly();
        }
        if (host.endsWith(".test")) {
          throw new UnknownHostException(host);
        }
        return builtin.lookupByName(host, policy);
      }

      @Override
      public String lookupByAddress(byte[] address) throws UnknownHostException {
        return builtin.lookupByAddress(address);
      }
    };
  }
}
