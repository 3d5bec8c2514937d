/** A shuffle manager for Apache Spark. Its only entry is {@code RdmaShuffleManager}. */
@NullMarked
package io.rrdma.spark;

import org.jspecify.annotations.NullMarked;
