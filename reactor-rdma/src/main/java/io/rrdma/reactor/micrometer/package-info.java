/** Meters and traces. This package alone needs Micrometer, which the application adds. */
@NullMarked
package io.rrdma.reactor.micrometer;

import org.jspecify.annotations.NullMarked;
