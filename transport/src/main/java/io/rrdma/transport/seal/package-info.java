/** TLS over a connection's sends: the handshake, and sealing and opening each send. */
@NullMarked
package io.rrdma.transport.seal;

import org.jspecify.annotations.NullMarked;
