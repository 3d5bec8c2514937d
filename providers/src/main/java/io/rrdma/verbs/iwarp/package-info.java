/**
 * The {@code iwarp://} engine: the software core's link over TCP. Set-up belongs to the driver's
 * thread, and an established stream to whoever holds the device's lock.
 */
@NullMarked
package io.rrdma.verbs.iwarp;

import org.jspecify.annotations.NullMarked;
