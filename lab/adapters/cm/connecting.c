/* Request, reply and confirmation. iWARP has no third step, and moves the queue pairs itself. */
#include "cm.h"

/* librdmacm/cma.c: ucma_valid_param. 255 asks for the most. */
static bool take_offer(struct id *id, const struct rdma_conn_param *param, int most_bytes) {
  if (!param || (profile->link != IWARP && param->private_data_len > most_bytes)) return false;
  struct rdma_conn_param offer = *param;
  if (offer.responder_resources == RDMA_MAX_RESP_RES) offer.responder_resources = profile->max_reads;
  if (offer.initiator_depth == RDMA_MAX_INIT_DEPTH) offer.initiator_depth = profile->max_reads;
  if (MAX(offer.responder_resources, offer.initiator_depth) > profile->max_reads) return false;
  if (profile->link == IWARP && !qp_find(offer.qp_num)) return false;
  id->own = offer;
  return true;
}

/* An event shows the two depths as its reader would offer them. */
static struct rdma_conn_param deliver_offer(struct id *from, struct id *to) {
  struct rdma_conn_param seen = to->peers = from->own;
  to->peers_ece = profile->link == IWARP ? (struct ibv_ece){0} : from->own_ece;
  to->own.responder_resources = seen.responder_resources = from->own.initiator_depth;
  to->own.initiator_depth = seen.initiator_depth = from->own.responder_resources;
  return seen;
}

/* core/cma.c: iw_conn_req_handler and cma_iw_handler put the inbound depth where the outbound belongs. */
static struct rdma_conn_param as_iwarp_reports(const struct rdma_conn_param *sent, int inbound, int outbound) {
  return (struct rdma_conn_param){.private_data = sent->private_data, .private_data_len = sent->private_data_len,
                                  .initiator_depth = inbound, .responder_resources = outbound};
}

static struct id *passive_end(struct id *active, struct id *listener) {
  struct id *passive = id_new(listener->rdma.channel, listener->rdma.context);
  passive->rdma.route.addr.src_storage = active->rdma.route.addr.dst_storage;
  passive->rdma.route.addr.dst_storage = active->rdma.route.addr.src_storage;
  id_attach_device(passive);
  passive->path_tos = active->path_tos;
  passive->path_timeout = active->path_timeout;
  passive->own.retry_count = active->own.retry_count;
  passive->phase = REQUEST_RECEIVED;
  passive->peer = active;
  return passive;
}

int rdma_connect(struct rdma_cm_id *connected, struct rdma_conn_param *param) {
  BLOCKING_CALL;
  struct id *id = (struct id *)connected;
  if (id->phase != ROUTE_RESOLVED || !take_offer(id, param, REQUEST_BYTES)) return minus_one(EINVAL);
  struct id *listener = listener_for(&connected->route.addr.dst_addr);
  if (!listener) {
    id->phase = ENDED;
    id_tell_with(id, NULL, RDMA_CM_EVENT_REJECTED, profile->no_listener_status, &(struct rdma_conn_param){0}, REJECTION_BYTES);
    return 0;
  }
  id->phase = REQUEST_SENT;
  id->peer = passive_end(id, listener);
  struct rdma_conn_param seen = deliver_offer(id, id->peer);
  /* hw/irdma/cm.c: irdma_send_cm_event gives the device's inbound depth, and no outbound one. */
  if (profile->link == IWARP) seen = as_iwarp_reports(param, profile->max_reads, 0);
  id_tell_with(id->peer, listener, RDMA_CM_EVENT_CONNECT_REQUEST, 0, &seen, REQUEST_BYTES);
  return 0;
}

/* hw/irdma/cm.c: irdma_accept takes no depth from its caller. */
static int accept_iwarp(struct id *id) {
  struct id *active = id->peer;
  id->own.responder_resources = profile->max_reads;
  id->own.initiator_depth = active->own.responder_resources;
  struct rdma_conn_param seen = as_iwarp_reports(&id->own, active->own.responder_resources, active->own.initiator_depth);
  id_tell(id, RDMA_CM_EVENT_ESTABLISHED, 0);
  id_tell_with(active, NULL, RDMA_CM_EVENT_ESTABLISHED, 0, &seen, 0);
  iwarp_connect(active, id);
  return 0;
}

int rdma_accept(struct rdma_cm_id *accepted, struct rdma_conn_param *param) {
  BLOCKING_CALL;
  struct id *id = (struct id *)accepted;
  uint8_t retries = id->own.retry_count; /* The request's holds for both ends. */
  if (id->phase != REQUEST_RECEIVED || !take_offer(id, param, REPLY_BYTES)) return minus_one(EINVAL);
  id->own.retry_count = retries;
  if (profile->link == IWARP) return id->peer ? accept_iwarp(id) : minus_one(ECONNRESET);
  struct rdma_conn_param seen = deliver_offer(id, id->peer);
  seen.retry_count = 0;
  id->phase = REPLY_SENT;
  id->peer->phase = REPLY_RECEIVED;
  id_tell_with(id->peer, NULL, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, &seen, REPLY_BYTES);
  return 0;
}

int rdma_establish(struct rdma_cm_id *confirmed) {
  BLOCKING_CALL;
  struct id *id = (struct id *)confirmed;
  if (id->phase != REPLY_RECEIVED) return minus_one(EINVAL);
  id->phase = id->peer->phase = ESTABLISHED;
  id_tell(id->peer, RDMA_CM_EVENT_ESTABLISHED, 0);
  return 0;
}
