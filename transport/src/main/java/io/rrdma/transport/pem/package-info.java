/** Keys and certificates from PEM files, which may be replaced while they are in use. */
@NullMarked
package io.rrdma.transport.pem;

import org.jspecify.annotations.NullMarked;
