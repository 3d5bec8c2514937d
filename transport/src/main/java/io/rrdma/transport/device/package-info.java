/** What a loop and each of its connections hold on a device. */
@NullMarked
package io.rrdma.transport.device;

import org.jspecify.annotations.NullMarked;
