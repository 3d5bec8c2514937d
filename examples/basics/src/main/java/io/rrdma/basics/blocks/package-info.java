/** A block server over a real file, on the embedded transport, and a client that checks it. */
@NullMarked
package io.rrdma.basics.blocks;

import org.jspecify.annotations.NullMarked;
