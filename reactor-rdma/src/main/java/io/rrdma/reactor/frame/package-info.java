/** The frames of the call protocol, as {@code docs/protocol-calls.md} describes them. */
@NullMarked
package io.rrdma.reactor.frame;

import org.jspecify.annotations.NullMarked;
