/** Loaded only by BlockHound, from the class path. */
@NullMarked
package io.rrdma.reactor.blockhound;

import org.jspecify.annotations.NullMarked;
