/** What the two ends of a fetch share: the records, the proofs and the figures. Not an API. */
@NullMarked
package io.rrdma.spark.wire;

import org.jspecify.annotations.NullMarked;
