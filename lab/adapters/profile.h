/* What tells one adapter from another. profiles.c holds the values, with their sources. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum link { ROCE, INFINIBAND, IWARP };

/* Which key a registration gets. */
enum key_habit {
  LAST_FREED, /* The whole key of the region of a like size that was freed last. */
  LOWEST_FREE, /* The lowest free index, always with the same low byte. */
  RANDOM_KEY,
};

enum inline_habit {
  INLINE_REFUSED_ABOVE, /* Asking for more than max_inline creates no queue pair. */
  INLINE_CUT, /* Asking for more is granted max_inline. */
  INLINE_IGNORED, /* Any size is granted, and a post then takes no notice of the flag. */
};

struct profile {
  const char *name, *device;
  enum link link;
  uint32_t vendor, part;

  int max_qp_wr, max_sge, max_cqe, max_reads, max_inline;
  uint32_t max_msg_sz; /* As it is reported. */
  enum inline_habit inline_habit;
  bool rounds_up; /* Queues have a power of two of entries. */
  int min_qp_wr;
  enum key_habit keys;

  bool uc, ud, atomics, srq, batches, ece;
  int windows; /* The highest type of memory window, or 0. */
  unsigned window_flags; /* Among device_cap_flags, whether or not the provider has windows. */
  bool reports_ah; /* max_ah is not 0, whether or not there are datagrams. */
  bool no_query_qp, no_solicited_arming;
  bool only_plain_access; /* A region cannot ask for atomics, windows or huge pages. */
  bool create_qp_leaves_errno;
  bool refuses_posts_in_error; /* Once the library has heard of the error. */
  int full_inline_errno; /* For a post of more inline bytes than were granted. */
  int many_sge_errno; /* For a send with more segments than were granted. */

  int no_listener_status, rejected_status;
};

/* The one that RRDMA_ADAPTER names, or NULL: then there is no device. */
extern const struct profile *profile;
