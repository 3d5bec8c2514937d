/** The one place where a thread waits: for sockets, timers, other threads' tasks and links. */
@NullMarked
package io.rrdma.verbs.driver;

import org.jspecify.annotations.NullMarked;
