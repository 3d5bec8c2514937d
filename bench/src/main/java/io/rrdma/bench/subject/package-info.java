/** What a measured library implements, and the workloads that drive all of them alike. */
@NullMarked
package io.rrdma.bench.subject;

import org.jspecify.annotations.NullMarked;
