package io.rrdma.spark.wire;

/** What an executor counts. Each is a gauge in Spark's metrics, under its name in camel case. */
public enum Figure {
  BLOCKS_FETCHED,
  BYTES_READ,
  BYTES_RECEIVED,
  BYTES_ON_SHM,
  BYTES_ON_IWARP,
  BYTES_ON_RDMA,
  RETRIES,
  READS_REFUSED,
  GRANTS_REFUSED,
  MAPPINGS,
  MAPPED_BYTES,
  GRANTS,
  BUFFER_BYTES,
  REGISTERED_BYTES,
  OPEN_FILES,
  CONNECTIONS
}
