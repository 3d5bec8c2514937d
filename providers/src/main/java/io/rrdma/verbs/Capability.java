package io.rrdma.verbs;

/** What only some devices can do. Every device has RC sends, writes and reads. */
public enum Capability {
  /** Sends and writes that carry 32 bits of immediate data. */
  IMMEDIATE_DATA,
  /** Compare-and-swap and fetch-and-add. */
  ATOMICS,
  /** Queue pairs can be connected with {@link QueuePair#modify}, without a connection manager. */
  MANUAL_CONNECTION,
  /** A completion queue can be armed for solicited receives alone. */
  SOLICITED_EVENTS,
  /** Queue pairs of type {@code UC}. */
  UNRELIABLE_CONNECTIONS,
  /** Queue pairs of type {@code UD}, and address handles. */
  DATAGRAMS,
  /** {@code UD} queue pairs can join groups. */
  MULTICAST,
  SHARED_RECEIVE_QUEUES,
  /** A shared receive queue may serve queue pairs of other protection domains than its own. */
  CROSS_DOMAIN_RECEIVES,
  /** XRC domains and queue pairs of type {@code XRC_SEND}. */
  XRC,
  /** {@link QueuePair#startBatch}, which is libibverbs' {@code ibv_wr_*}. */
  SEND_BATCHES,
  /** The device can be opened with a {@link ContextPool}. */
  CONTEXT_POOL,
  /** {@link Device#queueStatistics}. */
  QUEUE_STATISTICS,
  /** {@link ProtectionDomain#withAllocator}. */
  PARENT_DOMAINS,
  /** {@link Device#allocateShortProtectionDomain}. */
  SHORT_DOMAIN_NUMBERS,
  /** {@link ProtectionDomain#nest}. */
  NESTED_DOMAINS,
  /** An inline send is faster than another, because the device need not fetch its bytes. */
  FASTER_INLINE,
  /** The sink of a read needs only {@link MemoryAccess#LOCAL_WRITE}, and no right of the peer's. */
  PRIVATE_READ_SINKS
}
