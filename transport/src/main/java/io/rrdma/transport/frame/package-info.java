/** The bytes of the message protocol. {@code docs/protocol.md} says when each is sent. */
@NullMarked
package io.rrdma.transport.frame;

import org.jspecify.annotations.NullMarked;
