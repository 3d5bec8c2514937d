/** The choice of an engine for an address that names none. */
@NullMarked
package io.rrdma.transport.choice;

import org.jspecify.annotations.NullMarked;
