/** Spark's processes on this host. Nothing here has Spark on its class path. */
@NullMarked
package io.rrdma.sparkdemo.cluster;

import org.jspecify.annotations.NullMarked;
