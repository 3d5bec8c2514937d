/** gRPC's servers and channels on any engine. It needs {@code io.grpc:grpc-netty}. */
@NullMarked
package io.rrdma.netty.grpc;

import org.jspecify.annotations.NullMarked;
