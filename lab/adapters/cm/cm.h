/* The stand-in librdmacm. It connects queue pairs that the application made, by their numbers. */
#pragma once
#include "adapter.h"
#include <rdma/rdma_cma.h>

/* InfiniBand and RoCE always deliver this much private data: core/cma.c, include/rdma/ib_cm.h. */
enum { REQUEST_BYTES = 56, REPLY_BYTES = 196, REJECTION_BYTES = 148 };

enum phase {
  IDLE, BOUND, LISTENING, ADDRESS_RESOLVED, ROUTE_RESOLVED,
  REQUEST_SENT, REQUEST_RECEIVED, REPLY_SENT, REPLY_RECEIVED,
  ESTABLISHED, DISCONNECT_SENT, DISCONNECT_RECEIVED, ENDED,
};

struct cm_channel { struct rdma_event_channel rdma; struct events events; };

struct id {
  struct rdma_cm_id rdma;
  enum phase phase;
  struct id *peer;
  struct source source;
  struct id *next_on_port;
  bool holds_port, reuses_address, only_ipv6;

  uint8_t tos, timeout; /* The options. */
  bool timeout_set;
  uint8_t path_tos, path_timeout; /* What the route was resolved with, which both ends use. */

  struct rdma_conn_param own, peers; /* What each end offered, without private data. */
  struct ibv_ece own_ece, peers_ece;
};

/* channel.c */
struct id *id_new(struct rdma_event_channel *, void *context);
void id_tell(struct id *, enum rdma_cm_event_type, int status);

/* A request is the listener's event. `padded` is the length that InfiniBand and RoCE deliver. */
void id_tell_with(struct id *, struct id *listener, enum rdma_cm_event_type, int status,
                  const struct rdma_conn_param *, int padded);

/* addresses.c */
void id_attach_device(struct id *);
void id_release_port(struct id *);
struct id *listener_for(const struct sockaddr *);

/* connecting.c and ending.c */
void id_leave(struct id *);
void iwarp_connect(struct id *active, struct id *passive);
