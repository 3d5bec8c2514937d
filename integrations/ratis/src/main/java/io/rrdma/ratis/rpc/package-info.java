/** An RPC type for Apache Ratis on any engine. */
@NullMarked
package io.rrdma.ratis.rpc;

import org.jspecify.annotations.NullMarked;
