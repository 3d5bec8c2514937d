/** Gives frames to the transport, and holds those that must wait within a budget. */
@NullMarked
package io.rrdma.reactor.outbox;

import org.jspecify.annotations.NullMarked;
