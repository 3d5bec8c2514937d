package io.rrdma.reactor.call;

import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A caller's options, as its calls use them.
 *
 * @param timeoutNs 0 for none
 * @param inheritsDeadline whether a call that is made on behalf of another ends no later than that
 * @param metadata as it goes on the wire
 */
@SuppressWarnings("ArrayRecordComponent")
public record Envelope(
    long timeoutNs,
    boolean inheritsDeadline,
    byte[] metadata,
    @Nullable Consumer<Map<String, String>> onReplyMetadata) {}
