package io.rrdma.verbs.soft;

/**
 * What a protection domain allows.
 *
 * @param local the same object for the regions and queue pairs that may be used together
 * @param remote equal for a region and the queue pairs whose peers may reach it
 */
record DomainScope(Object local, int remote) {}
