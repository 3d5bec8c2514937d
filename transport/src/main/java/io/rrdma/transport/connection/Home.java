package io.rrdma.transport.connection;

import io.rrdma.cm.ConnectionManager;
import io.rrdma.transport.device.LoopDevices;
import io.rrdma.transport.flow.Tally;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.room.RoomPool;
import io.rrdma.transport.seal.SealBuffers;
import io.rrdma.verbs.report.ErrorLog;

/**
 * What a loop has for all its connections, and from which each takes what it needs when it is
 * built.
 */
public record Home(
    Commons commons,
    PollingLoop loop,
    ConnectionManager manager,
    LoopDevices devices,
    ConnectionTable connections,
    RoomPool rooms,
    SealBuffers seals,
    Tally tally,
    ErrorLog errors) {}
