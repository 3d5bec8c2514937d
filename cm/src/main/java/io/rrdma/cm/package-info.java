/**
 * RDMA-CM: addresses, and the set-up and end of connections, alike on every engine.
 *
 * <p>Later releases may add states and events: give a switch a default.
 */
@NullMarked
package io.rrdma.cm;

import org.jspecify.annotations.NullMarked;
