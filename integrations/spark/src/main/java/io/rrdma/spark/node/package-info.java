/** An executor's settings, transport and threads. Not an API. */
@NullMarked
package io.rrdma.spark.node;

import org.jspecify.annotations.NullMarked;
