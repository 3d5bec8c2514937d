package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.TestEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;

/** What {@link LargeMessageProcessTest} runs in other JVMs. The first argument names the scene. */
final class LargeMessageScenes {
  private static final int LONGEST = 64 << 20;

  private LargeMessageScenes() {}

  public static void main(String[] args) throws IOException {
    switch (args[0]) {
      case "echo" -> echo();
      case "ask" -> Stream.of(args).skip(1).forEach(LargeMessageScenes::ask);
      case "hoard" -> hoard(Integer.parseInt(args[1]));
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  /** Sends each message back, on shm and iwarp, until its standard input ends. */
  private static void echo() throws IOException {
    try (Transport transport = Transport.builder().build()) {
      for (String scheme : List.of("shm", "iwarp")) {
        Listener listener = transport.listen(TestEngine.parse(scheme).newAddress(), new Echo());
        System.out.println("at " + listener.address());
      }
      System.out.println("ready");
      System.in.readAllBytes();
    }
  }

  /** Has the longest message echoed. */
  private static void ask(String address) {
    try (Transport transport = Transport.builder().build()) {
      KeepingProbe probe = new KeepingProbe();
      transport.connect(address, probe);
      Claim claim = new Claim();
      probe.call(
          c -> {
            assertEquals(OfferResult.ACCEPTED, c.tryClaim(1, LONGEST, claim));
            for (int i = 0; i < LONGEST; i += Long.BYTES) {
              claim.buffer().putLong(i, ~i);
            }
            claim.commit();
            return null;
          });
      try (Loan loan = probe.nextLoan()) {
        assertEquals(LONGEST, loan.length());
        for (int i = 0; i < LONGEST; i += Long.BYTES) {
          assertEquals(~i, loan.buffer().getLong(i));
        }
      }
    }
  }

  /** Keeps messages of one length until that is refused, which must come before any harm. */
  private static void hoard(int length) {
    try (Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED))) {
      KeepingProbe keeper =
          new KeepingProbe() {
            @Override
            public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int n) {
              if (messages.isEmpty()) {
                super.onMessage(c, stream, buffer, at, n);
              }
            }
          };
      Gush sender = new Gush(length);
      rig.connect(rig.transport(), sender, rig.transport(b -> b.maxKeptBytes(32 << 20)), keeper);
      long before = mappings();
      sender.start();
      keeper.receive();
      int kept = keeper.loans.size();
      assertTrue(kept > 1000, kept + " loans");
      long added = mappings() - before;
      assertTrue(added < kept / 4, kept + " loans take " + added + " mappings");
      keeper.loans.forEach(Loan::release);
    }
  }

  private static long mappings() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines.count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static final class Echo extends Probe {
    @Override
    public void onMessage(Connection c, int stream, DirectBuffer buffer, int offset, int length) {
      Loan loan = new Loan();
      assertTrue(c.keep(buffer, offset, length, loan));
      submit(_ -> c.lend(stream, loan.buffer(), 0, length, loan::release));
    }
  }
}
