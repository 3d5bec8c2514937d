package io.rrdma.bench;

import io.rrdma.cm.Address;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A mixin with the options that choose our API, our engine and a server's port. */
final class Target {
  enum Api {
    EMBEDDED,
    FLUX
  }

  enum Engine {
    SHM,
    IWARP,
    RDMA
  }

  @Option(names = "--api", paramLabel = "embedded|flux", description = "Default: embedded.")
  private Api api = Api.EMBEDDED;

  @Option(
      names = "--engine",
      paramLabel = "shm|iwarp|rdma",
      description = "Default: shm, and rdma between hosts.")
  private @Nullable Engine engine;

  @Option(
      names = {"-p", "--port"},
      paramLabel = "PORT",
      description = "The port of 'rrdma bench server'. Default: ${DEFAULT-VALUE}.")
  private int port = 18515;

  String api() {
    return api.name().toLowerCase(Locale.ROOT);
  }

  String localEngine() {
    return (engine == null ? Engine.SHM : engine).name().toLowerCase(Locale.ROOT);
  }

  /** The address of a server that is given as a host, as perftest's is, or as a whole address. */
  Address address(String server) {
    String text = server.strip();
    if (!text.contains("://")) {
      String scheme = engine == null ? "rdma" : localEngine();
      String host = text.matches("[^\\[]*:.*:.*") ? "[" + text + "]" : text;
      text =
          scheme
              + "://"
              + host
              + (engine == Engine.SHM || host.matches(".*:\\d+") ? "" : ":" + port);
    }
    return Address.parse(text);
  }
}
