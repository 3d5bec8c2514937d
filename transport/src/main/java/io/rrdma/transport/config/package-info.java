/** A transport's settings. */
@NullMarked
package io.rrdma.transport.config;

import org.jspecify.annotations.NullMarked;
