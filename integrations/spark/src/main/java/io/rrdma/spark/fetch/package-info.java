/** The end that wants blocks. Not an API. */
@NullMarked
package io.rrdma.spark.fetch;

import org.jspecify.annotations.NullMarked;
