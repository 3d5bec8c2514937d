/** A replicated key-value store, on any of the RPC types of Ratis. */
@NullMarked
package io.rrdma.ratis.store;

import org.jspecify.annotations.NullMarked;
