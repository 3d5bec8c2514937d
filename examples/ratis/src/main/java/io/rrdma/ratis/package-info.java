/** Three server processes and a client, which loses no write when the leader is killed. */
@NullMarked
package io.rrdma.ratis;

import org.jspecify.annotations.NullMarked;
