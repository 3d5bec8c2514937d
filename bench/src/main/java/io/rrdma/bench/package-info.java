/** The {@code rrdma bench} command. */
@NullMarked
package io.rrdma.bench;

import org.jspecify.annotations.NullMarked;
