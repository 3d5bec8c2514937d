/** Settings: each has one name, one default and one check, whether it comes as code or as text. */
@NullMarked
package io.rrdma.transport.settings;

import org.jspecify.annotations.NullMarked;
