/** Servers and clients from a Spring Boot application's properties and beans. */
@NullMarked
package io.rrdma.boot;

import org.jspecify.annotations.NullMarked;
