/** {@code rrdma counters}: a port's counters, from sysfs or from its performance manager. */
@NullMarked
package io.rrdma.cli.counters;

import org.jspecify.annotations.NullMarked;
