/** A Spring controller and its requester, on any engine. */
@NullMarked
package io.rrdma.spring;

import org.jspecify.annotations.NullMarked;
