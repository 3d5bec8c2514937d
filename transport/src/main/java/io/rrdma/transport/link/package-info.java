/** What a connection knows of its engine: room for sends, and where received bytes are. */
@NullMarked
package io.rrdma.transport.link;

import org.jspecify.annotations.NullMarked;
