/** What an engine implements so that the connection manager can set up its connections. */
@NullMarked
package io.rrdma.verbs.engine;

import org.jspecify.annotations.NullMarked;
