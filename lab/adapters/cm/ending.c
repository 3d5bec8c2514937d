/* Rejecting and disconnecting. Only on iWARP does the end of a connection touch its queue pairs. */
#include "cm.h"

enum { REJECTED_BY_TIMEOUT = 4 };

static struct id *part(struct id *id) {
  struct id *peer = id->peer;
  id->phase = peer->phase = ENDED;
  id->peer = peer->peer = NULL;
  return peer;
}

static void reject(struct id *id, int status, const void *data, uint8_t length) {
  struct rdma_conn_param param = {.private_data = data, .private_data_len = length};
  id_tell_with(part(id), NULL, RDMA_CM_EVENT_REJECTED, status, &param, REJECTION_BYTES);
}

static void close_iwarp(struct id *id) {
  struct id *ends[] = {id, part(id)};
  for (int i = 0; i < 2; i++) {
    struct qp *qp = qp_find(ends[i]->own.qp_num);
    if (qp) qp->on_end = NULL, qp_fail(qp);
    id_tell(ends[i], RDMA_CM_EVENT_DISCONNECTED, 0);
  }
}

static void on_queue_pair_end(struct qp *qp) { close_iwarp(qp->connection); }

void iwarp_connect(struct id *active, struct id *passive) {
  struct id *ends[] = {active, passive};
  bool broken = false;
  for (int i = 0; i < 2; i++) {
    struct qp *qp = qp_find(ends[i]->own.qp_num);
    ends[i]->phase = ESTABLISHED;
    if (!qp || qp->state == IBV_QPS_ERR) {
      broken = true;
      continue;
    }
    qp->state = IBV_QPS_RTS;
    qp->attr.dest_qp_num = ends[1 - i]->own.qp_num;
    qp->attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
    qp->attr.max_rd_atomic = ends[i]->own.initiator_depth;
    qp->attr.max_dest_rd_atomic = ends[i]->own.responder_resources;
    qp->on_end = on_queue_pair_end;
    qp->connection = ends[i];
  }
  if (broken) close_iwarp(active);
}

/* The end that asks hears that it is disconnected only when the other one answers, or goes. */
static void disconnect(struct id *id) {
  if (id->phase == ESTABLISHED && profile->link == IWARP) {
    close_iwarp(id);
  } else if (id->phase == ESTABLISHED) {
    id->phase = DISCONNECT_SENT;
    id->peer->phase = DISCONNECT_RECEIVED;
    id_tell(id->peer, RDMA_CM_EVENT_DISCONNECTED, 0);
  } else if (id->phase == DISCONNECT_RECEIVED) {
    struct id *peer = part(id);
    id_tell(peer, RDMA_CM_EVENT_DISCONNECTED, 0);
    id_tell(peer, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
    id_tell(id, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
  }
}

/* core/cm.c: cm_destroy_id; core/iwcm.c: destroy_cm_id. */
void id_leave(struct id *id) {
  if (!id->peer) return;
  if (id->phase == REQUEST_SENT && profile->link == IWARP) {
    id->peer->peer = NULL; /* Which learns of it when it accepts. */
  } else if (id->phase < ESTABLISHED) {
    reject(id, id->phase == REQUEST_SENT ? REJECTED_BY_TIMEOUT : profile->rejected_status, NULL, 0);
  } else {
    disconnect(id);
    if (id->peer) part(id);
  }
}

int rdma_reject(struct rdma_cm_id *rejected, const void *data, uint8_t length) {
  BLOCKING_CALL;
  struct id *id = (struct id *)rejected;
  if (!id->peer || id->phase >= ESTABLISHED || id->phase == REQUEST_SENT) return minus_one(EINVAL);
  if (profile->link != IWARP && length > REJECTION_BYTES) return minus_one(EINVAL);
  reject(id, profile->rejected_status, data, length);
  return 0;
}

int rdma_disconnect(struct rdma_cm_id *disconnected) {
  BLOCKING_CALL;
  struct id *id = (struct id *)disconnected;
  if (id->phase < REQUEST_SENT) return minus_one(EINVAL);
  disconnect(id);
  return 0;
}
