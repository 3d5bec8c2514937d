/** Reports errors and other people's text safely, for the library and for what is built on it. */
@NullMarked
package io.rrdma.verbs.report;

import org.jspecify.annotations.NullMarked;
