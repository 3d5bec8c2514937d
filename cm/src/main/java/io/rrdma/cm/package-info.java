/** RDMA-CM: addresses, and the set-up and end of connections, alike on every engine. */
@NullMarked
package io.rrdma.cm;

import org.jspecify.annotations.NullMarked;
