/**
 * A byte stream on a connection, and its two ends in a channel's pipeline. For one loop's thread.
 */
@NullMarked
package io.rrdma.netty.stream;

import org.jspecify.annotations.NullMarked;
