/** The {@code rrdma} command. Each sub-package holds one family of subcommands. */
@NullMarked
package io.rrdma.cli;

import org.jspecify.annotations.NullMarked;
