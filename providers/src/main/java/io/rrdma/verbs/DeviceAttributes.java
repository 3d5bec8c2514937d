package io.rrdma.verbs;

/**
 * A device's identity and limits. Creation can still be refused below a limit. A size or count that
 * the device does not report is its type's largest value, and never 0.
 *
 * @param guid the node GUID
 * @param iwarp whether the transport is iWARP, where the connecting side must send first, a send
 *     completes before it is received, and the sink of a read needs {@link
 *     MemoryAccess#REMOTE_WRITE}
 * @param maxMessageBytes the longest transfer of one work request, or 1 GiB if the device does not
 *     say
 * @param maxInitiatorDepth reads and atomics that a queue pair may have outstanding
 * @param maxResponderResources reads and atomics that a queue pair can serve at once
 */
public record DeviceAttributes(
    long guid,
    boolean iwarp,
    String firmware,
    int vendorId,
    int vendorPartId,
    int ports,
    long maxRegionBytes,
    long maxMessageBytes,
    int maxQueuePairs,
    int maxQueueDepth,
    int maxSegments,
    int maxCompletionEntries,
    int maxInitiatorDepth,
    int maxResponderResources) {}
