/** Runs subjects in pinned processes, warms them up and samples them. */
@NullMarked
package io.rrdma.bench.harness;

import org.jspecify.annotations.NullMarked;
