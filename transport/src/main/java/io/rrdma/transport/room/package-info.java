/** Memory off the heap for whole messages: a loop's own, and that which an shm peer shares. */
@NullMarked
package io.rrdma.transport.room;

import org.jspecify.annotations.NullMarked;
