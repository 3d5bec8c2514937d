package io.rrdma.transport.choice;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.ConnectOptions;
import io.rrdma.cm.ConnectParameters;
import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.frame.Directions;
import io.rrdma.transport.link.Teardown;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks a server for its directions, over iWARP. Its queue pair never carries a message. */
final class Inquiry {
  private final BiConsumer<Address, Directions> answered;
  private final Consumer<RdmaException> failed;
  private final CmId id;
  private @Nullable ProtectionDomain domain;
  private @Nullable CompletionQueue completions;

  /** {@code answered} is also given the IP address at which the server was found. */
  Inquiry(
      ConnectionManager manager,
      TransportSettings settings,
      Address bare,
      BiConsumer<Address, Directions> answered,
      Consumer<RdmaException> failed) {
    this.answered = answered;
    Address iwarp = BareAddress.on(BareAddress.IWARP, bare);
    this.failed = cause -> failed.accept(settings.source.explain(iwarp, cause));
    ConnectOptions options = settings.connectOptions(iwarp, settings.connectTimeout);
    id = manager.resolve(iwarp, options, this::onEvent);
  }

  void close() {
    id.close();
    Teardown.close(completions);
    Teardown.close(domain);
  }

  private void onEvent(CmEvent event) {
    try {
      switch (event) {
        case CmEvent.Resolved _ -> ask();
        case CmEvent.Failed(CmId _, RdmaException cause) -> throw cause;
        case CmEvent.Rejected(CmId _, byte[] answer) -> onAnswer(answer);
        default -> onAnswer(new byte[0]); // No server of ours accepts the question.
      }
    } catch (RuntimeException e) {
      close();
      failed.accept(RdmaException.of(e));
    }
  }

  private void ask() {
    domain = id.device().allocateProtectionDomain();
    completions = id.device().createCompletionQueue(1, () -> {});
    id.createQueuePair(domain, QueuePairConfig.of(completions, 1, 1));
    id.connect(ConnectParameters.defaults().withPrivateData(Directions.question()));
  }

  private void onAnswer(byte[] answer) {
    Directions directions = Directions.decode(answer);
    close();
    answered.accept(id.remoteAddress(), directions);
  }
}
