package io.rrdma.cli.verbs;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Sizes;
import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmListener;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.settings.Quantities;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.report.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** rdma-core's {@code rping}, on any engine. */
@Command(
    name = "rping",
    description = "Check a connection with sends, reads and writes. Talks to rdma-core's rping.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Rping implements Callable<Integer> {
  enum Engine {
    RDMA,
    IWARP,
    SHM
  }

  @Option(names = "-s", description = "Be the server.")
  private boolean server;

  @Option(names = "-c", description = "Be the client.")
  private boolean client;

  @Option(names = "--engine", description = "rdma (the default), iwarp or shm.")
  private Engine engine = Engine.RDMA;

  @Option(
      names = "-a",
      paramLabel = "ADDRESS",
      description = "The server's host, or its name on shm. A server's default is every address.")
  private @Nullable String host;

  @Option(names = "-p", paramLabel = "PORT", description = "The server's port (7174).")
  private int port = 7174;

  @Option(names = "-I", paramLabel = "ADDRESS", description = "The client's own address.")
  private @Nullable String source;

  @Option(
      names = "-C",
      paramLabel = "COUNT",
      converter = Sizes.Count.class,
      description = "How many pings the client sends (0, the default, is without end).")
  private long count;

  @Option(
      names = "-S",
      paramLabel = "SIZE",
      converter = Sizes.Bytes.class,
      description = "Bytes in a ping, from 23 to 65535 (64). A server takes no larger ones.")
  private int size = 64;

  @Option(names = "-v", description = "Print each ping.")
  private boolean verbose;

  @Option(names = "-V", description = "Check that each ping comes back unchanged.")
  private boolean validate;

  @Option(names = "-d", description = "Print connection events.")
  private boolean debug;

  @Option(names = "-P", description = "Keep serving, and serve clients at once.")
  private boolean persistent;

  @Option(names = "-q", description = "Accepted for rping's sake: queue pairs are always our own.")
  @SuppressWarnings("unused")
  private boolean ownQueuePair;

  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (server == client) {
      throw CommandFailure.usage("Give either -s for the server or -c for the client");
    }
    if (size < RpingProtocol.MIN_BYTES || size > RpingProtocol.MAX_BYTES) {
      throw CommandFailure.usage("-S must be from 23 to 65535, not " + size);
    }
    try (ConnectionManager manager = ConnectionManager.open()) {
      if (server) {
        serve(manager);
      } else {
        ping(manager);
      }
    }
    return 0;
  }

  private void serve(ConnectionManager manager) throws InterruptedException {
    BlockingQueue<RpingLink> requests = new LinkedBlockingQueue<>();
    try (CmListener listener =
        manager.listen(
            address(),
            timeout(),
            event -> {
              RpingLink link = new RpingLink(this::trace);
              event.id().onEvent(link::onEvent);
              link.onEvent(event);
              requests.add(link);
            })) {
      print(spec.commandLine().getErr(), "listening on " + listener.address());
      while (persistent) {
        RpingLink link = requests.take();
        Thread.ofPlatform().name("rping").daemon().start(() -> answerOrReport(link));
      }
      answer(requests.take());
    }
  }

  private void answerOrReport(RpingLink link) {
    try {
      answer(link);
    } catch (CommandFailure | RdmaException | InterruptedException e) {
      print(spec.commandLine().getErr(), "rrdma: " + e.getMessage());
    }
  }

  private void answer(RpingLink link) throws InterruptedException {
    try (link) {
      link.open(2 * size).accept(ConnectParameters.defaults());
      link.awaitEstablished();
      new RpingProtocol(link, size).serve(text -> show("server ping data: " + text));
    }
  }

  private void ping(ConnectionManager manager) throws IOException, InterruptedException {
    ConnectOptions options = ConnectOptions.defaults().withTimeout(timeout());
    if (source != null) {
      options = options.withSource(InetAddress.getByName(source.strip()));
    }
    try (RpingLink link = new RpingLink(this::trace)) {
      manager.resolve(address(), options, link::onEvent);
      link.open(2 * size).connect(ConnectParameters.defaults().withReadDepths(1, 1));
      link.awaitEstablished();
      RpingProtocol protocol = new RpingProtocol(link, size);
      for (long number = 0; count == 0 || number < count; number++) {
        show("ping data: " + protocol.ping(number, validate));
      }
    }
  }

  /** The set-up's limit, under the name that the other commands read it by. */
  private static Duration timeout() {
    return Quantities.parseDuration(System.getProperty("rrdma.transport.connectTimeout", "10s"));
  }

  private Address address() {
    if (engine == Engine.SHM) {
      return Address.parse("shm://" + (host == null ? "rping-" + port : host.strip()));
    }
    if (host == null && client) {
      throw CommandFailure.usage("Give the server's address with -a");
    }
    String name = host == null ? "0.0.0.0" : host.strip();
    String written = name.contains(":") && !name.startsWith("[") ? "[" + name + "]" : name;
    return Address.parse(engine.name().toLowerCase(Locale.ROOT) + "://" + written + ":" + port);
  }

  private void trace(CmEvent event) {
    if (debug) {
      print(spec.commandLine().getErr(), event.getClass().getSimpleName() + ": " + event.id());
    }
  }

  private void show(String line) {
    if (verbose) {
      print(spec.commandLine().getOut(), line);
    }
  }

  private static void print(PrintWriter to, String line) {
    to.println(Text.printable(line));
    to.flush();
  }
}
