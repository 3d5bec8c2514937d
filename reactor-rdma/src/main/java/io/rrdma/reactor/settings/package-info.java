/** What the builders collect, and the limits that follow from it. */
@NullMarked
package io.rrdma.reactor.settings;

import org.jspecify.annotations.NullMarked;
