/** The poll loop: its threads, its Disruptor rings, its ready list and how it idles. */
@NullMarked
package io.rrdma.transport.loop;

import org.jspecify.annotations.NullMarked;
