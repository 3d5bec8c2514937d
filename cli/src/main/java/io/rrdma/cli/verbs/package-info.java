/** Commands on the verbs API, which do what rdma-core's example programs do and talk to them. */
@NullMarked
package io.rrdma.cli.verbs;

import org.jspecify.annotations.NullMarked;
