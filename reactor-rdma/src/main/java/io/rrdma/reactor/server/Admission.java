package io.rrdma.reactor.server;

import io.rrdma.cm.Address;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.session.Session;
import java.security.Principal;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The application's hooks that decide whether a client gets in, and who it is. */
public record Admission(
    BiPredicate<Address, String> test,
    @Nullable Function<Peer, Optional<? extends Principal>> identification) {

  /** Runs the hooks, and throws what they do. */
  boolean admits(Session session) {
    Peer peer = session.peer();
    if (!test.test(peer.remoteAddress(), peer.credentials())) {
      return false;
    } else if (identification == null) {
      return true;
    }
    Optional<? extends Principal> identity = identification.apply(peer);
    identity.ifPresent(session::identify);
    return identity.isPresent();
  }
}
