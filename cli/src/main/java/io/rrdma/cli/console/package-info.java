/** What all commands share: exit codes, error lines, reports and the reading of numbers. */
@NullMarked
package io.rrdma.cli.console;

import org.jspecify.annotations.NullMarked;
