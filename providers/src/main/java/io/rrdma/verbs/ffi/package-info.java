/**
 * Calls into C libraries: layouts, error conventions, lifetimes, and waiting on descriptors.
 *
 * <p>Pointers are plain {@code long}s, so nothing here is checked by the JVM. A {@link
 * io.rrdma.verbs.ffi.Handle} is what keeps a pointer from being used after it is freed. All
 * restricted methods are called in this package, so only this module needs native access.
 */
@NullMarked
package io.rrdma.verbs.ffi;

import org.jspecify.annotations.NullMarked;
