/** {@code rrdma doctor} and {@code --version}: what this machine offers, and what it lacks. */
@NullMarked
package io.rrdma.cli.doctor;

import org.jspecify.annotations.NullMarked;
