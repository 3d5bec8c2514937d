/** The end that has the shuffle files. Not an API. */
@NullMarked
package io.rrdma.spark.serve;

import org.jspecify.annotations.NullMarked;
