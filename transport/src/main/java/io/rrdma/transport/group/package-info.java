/** A transport's loops, their threads, and the listeners that they share. */
@NullMarked
package io.rrdma.transport.group;

import org.jspecify.annotations.NullMarked;
