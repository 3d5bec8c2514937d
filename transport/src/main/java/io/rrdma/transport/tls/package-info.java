/** What an end asks of TLS, and who its peer has proved to be. */
@NullMarked
package io.rrdma.transport.tls;

import org.jspecify.annotations.NullMarked;
