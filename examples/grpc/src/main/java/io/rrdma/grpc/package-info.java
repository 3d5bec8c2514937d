/** A gRPC service and its generated stub on any engine. */
@NullMarked
package io.rrdma.grpc;

import org.jspecify.annotations.NullMarked;
