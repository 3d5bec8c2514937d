/** One connection's set-up, drain and end, and the group of them that an endpoint has. */
@NullMarked
package io.rrdma.reactor.session;

import org.jspecify.annotations.NullMarked;
