/** The command {@code rrdma pipe} as a subject, over a link with a delay. */
@NullMarked
package io.rrdma.bench.pipe;

import org.jspecify.annotations.NullMarked;
