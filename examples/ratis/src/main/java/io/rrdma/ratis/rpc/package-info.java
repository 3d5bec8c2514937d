/** An RPC type for Apache Ratis. It knows nothing of the store. */
@NullMarked
package io.rrdma.ratis.rpc;

import org.jspecify.annotations.NullMarked;
