/**
 * The iWARP formats: MPA (RFC 5044, 6581), DDP (RFC 5041) and RDMAP (RFC 5040, 7306). Nothing here
 * knows of sockets or queue pairs.
 */
@NullMarked
package io.rrdma.verbs.iwarp.wire;

import org.jspecify.annotations.NullMarked;
