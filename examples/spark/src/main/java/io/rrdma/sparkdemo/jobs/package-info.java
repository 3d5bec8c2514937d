/** The Spark applications, which run in a driver and its executors. */
@NullMarked
package io.rrdma.sparkdemo.jobs;

import org.jspecify.annotations.NullMarked;
