/**
 * Replicates a log through a ring that the follower grants, and goes on after a lost connection.
 *
 * <p>Byte {@code n} of the log lies at {@code n} modulo the ring's length. The follower's message
 * says how many bytes it has stored, and where its ring is. The leader's says how many bytes it has
 * written.
 */
@NullMarked
package io.rrdma.basics.log;

import org.jspecify.annotations.NullMarked;
