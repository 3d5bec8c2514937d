/**
 * Verbs in software, as strict as an adapter: queue pairs, keys, completions and events.
 *
 * <p>An engine supplies a {@link io.rrdma.verbs.soft.Fabric} for each device and a {@link
 * io.rrdma.verbs.soft.SoftLink} for each connected queue pair, hands what arrives to that queue
 * pair's {@link io.rrdma.verbs.soft.SoftInlet}, and is given time as a {@link
 * io.rrdma.verbs.soft.Carrier}. The core calls all of these with the device's lock held. An engine
 * that enters on its own, from a selector or a timer, takes the lock first.
 */
@NullMarked
package io.rrdma.verbs.soft;

import org.jspecify.annotations.NullMarked;
