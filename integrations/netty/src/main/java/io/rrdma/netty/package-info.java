/**
 * A Netty transport on any engine. Give a bootstrap an event loop group of {@link
 * io.rrdma.netty.RdmaIoHandler}s and one of the two channel classes.
 */
@NullMarked
package io.rrdma.netty;

import org.jspecify.annotations.NullMarked;
