/** An echo service and the commands that call it: serve, ping, pipe and demo. */
@NullMarked
package io.rrdma.cli.echo;

import org.jspecify.annotations.NullMarked;
