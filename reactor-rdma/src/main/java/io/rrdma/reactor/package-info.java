/**
 * Typed calls between services. Start at {@link io.rrdma.reactor.RdmaServer} and {@link
 * io.rrdma.reactor.RdmaClient}.
 *
 * <p>Handlers, codecs and subscribers run on a loop's thread, and must not block. Applications
 * implement only {@link io.rrdma.reactor.Codec} and the functional interfaces. Later releases may
 * add enum values: give a switch a default.
 */
@NullMarked
package io.rrdma.reactor;

import org.jspecify.annotations.NullMarked;
