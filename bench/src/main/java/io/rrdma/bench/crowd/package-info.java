/** What idle connections cost a busy one, and in registered memory. */
@NullMarked
package io.rrdma.bench.crowd;

import org.jspecify.annotations.NullMarked;
