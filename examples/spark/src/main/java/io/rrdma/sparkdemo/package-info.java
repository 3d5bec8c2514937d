/** The command that starts a Spark cluster and submits the jobs to it. */
@NullMarked
package io.rrdma.sparkdemo;

import org.jspecify.annotations.NullMarked;
