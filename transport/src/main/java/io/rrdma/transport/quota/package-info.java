/** Limits that peers share, such as the heap. */
@NullMarked
package io.rrdma.transport.quota;

import org.jspecify.annotations.NullMarked;
