/** {@code rrdma qualify}: checks and measures the way between two hosts. */
@NullMarked
package io.rrdma.cli.qualify;

import org.jspecify.annotations.NullMarked;
