/** The connections of the {@code rdma://} engine: librdmacm through the FFM API. */
@NullMarked
package io.rrdma.cm.rdmacm;

import org.jspecify.annotations.NullMarked;
