/** The short programs that the docs quote. The build runs them. */
@NullMarked
package io.rrdma.basics;

import org.jspecify.annotations.NullMarked;
