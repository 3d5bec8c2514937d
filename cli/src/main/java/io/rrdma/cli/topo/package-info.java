/** {@code rrdma topo}: how GPUs and adapters share PCI switches, and whether ACS suits that. */
@NullMarked
package io.rrdma.cli.topo;

import org.jspecify.annotations.NullMarked;
