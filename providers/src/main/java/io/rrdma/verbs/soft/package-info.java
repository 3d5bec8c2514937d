/**
 * Verbs in software, as strict as an adapter: queue pairs, keys, completions and events.
 *
 * <p>An engine supplies a {@link Fabric} for each device and a {@link SoftLink} for each connected
 * queue pair, hands what arrives to that queue pair's {@link SoftInlet}, and is given time as a
 * {@link Carrier}. The core calls all of these with the lock of the {@link DeviceScheduler} held.
 * An engine that enters on its own, from a selector or a timer, takes the lock first.
 */
@NullMarked
package io.rrdma.verbs.soft;

import org.jspecify.annotations.NullMarked;
