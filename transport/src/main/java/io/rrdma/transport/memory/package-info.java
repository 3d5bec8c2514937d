/** Regions, their grants, and one-sided operations. */
@NullMarked
package io.rrdma.transport.memory;

import org.jspecify.annotations.NullMarked;
