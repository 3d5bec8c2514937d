/** Reactor Netty's servers and clients on any engine. It needs {@code reactor-netty-core}. */
@NullMarked
package io.rrdma.netty.reactor;

import org.jspecify.annotations.NullMarked;
