package io.rrdma.reactor.call;

import io.rrdma.reactor.CallOptions;
import io.rrdma.reactor.ClientInterceptor;
import io.rrdma.reactor.settings.Limits;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * What all calls of one server or client share.
 *
 * @param handlers by their route's id
 * @param options those of a call that is given none
 */
public record CallScope(
    ApiAccess api,
    Limits limits,
    Long2ObjectHashMap<Handler> handlers,
    CallOptions options,
    List<ClientInterceptor> interceptors,
    CallErrors errors,
    CallCounters counters) {}
