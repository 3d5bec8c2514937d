/** The soak test: checked calls under churn and random faults, with a verdict on what leaks. */
@NullMarked
package io.rrdma.stress;

import org.jspecify.annotations.NullMarked;
