/**
 * The {@code shm} engine: software devices that reach each other through rings in shared memory.
 * Unless a class says otherwise, it is used under its device's lock. See {@code docs/shm.md}.
 */
@NullMarked
package io.rrdma.verbs.shm;

import org.jspecify.annotations.NullMarked;
