/* Send queues. A post copies the request and its inline bytes, and nothing else happens in it. */
#include "adapter.h"

static bool is_offered(const struct qp *qp, enum ibv_wr_opcode opcode) {
  bool rc = qp->ibv.qp_type == IBV_QPT_RC, connected = qp->ibv.qp_type != IBV_QPT_UD;
  switch (opcode) {
  case IBV_WR_SEND: return true;
  case IBV_WR_SEND_WITH_IMM: return profile->link != IWARP;
  case IBV_WR_RDMA_WRITE: return connected;
  case IBV_WR_RDMA_WRITE_WITH_IMM: return connected && profile->link != IWARP;
  case IBV_WR_RDMA_READ: return rc;
  case IBV_WR_ATOMIC_CMP_AND_SWP:
  case IBV_WR_ATOMIC_FETCH_AND_ADD: return rc && profile->atomics;
  case IBV_WR_BIND_MW:
  case IBV_WR_LOCAL_INV:
  case IBV_WR_SEND_WITH_INV: return connected && profile->windows;
  default: return false;
  }
}

static enum ibv_wc_opcode completion_opcode(enum ibv_wr_opcode opcode) {
  switch (opcode) {
  case IBV_WR_RDMA_WRITE:
  case IBV_WR_RDMA_WRITE_WITH_IMM: return IBV_WC_RDMA_WRITE;
  case IBV_WR_RDMA_READ: return IBV_WC_RDMA_READ;
  case IBV_WR_ATOMIC_CMP_AND_SWP: return IBV_WC_COMP_SWAP;
  case IBV_WR_ATOMIC_FETCH_AND_ADD: return IBV_WC_FETCH_ADD;
  case IBV_WR_BIND_MW: return IBV_WC_BIND_MW;
  case IBV_WR_LOCAL_INV: return IBV_WC_LOCAL_INV;
  default: return IBV_WC_SEND;
  }
}

static void append(struct sends *list, struct send *send) {
  send->next = NULL;
  *(list->first ? &list->last->next : &list->first) = send;
  list->last = send;
}

int send_copy(struct qp *qp, const struct ibv_send_wr *wr, struct sends *into) {
  if (!is_offered(qp, wr->opcode) || (qp->ibv.qp_type == IBV_QPT_UD && !wr->wr.ud.ah)) return EINVAL;
  enum ibv_wc_opcode kind = completion_opcode(wr->opcode);
  int count = kind == IBV_WC_BIND_MW || kind == IBV_WC_LOCAL_INV ? 0 : wr->num_sge;
  if ((uint32_t)count > qp->cap.max_send_sge) return profile->many_sge_errno;
  uint64_t length = 0;
  for (int i = 0; i < count; i++) length += wr->sg_list[i].length;
  bool inlined = wr->send_flags & IBV_SEND_INLINE && profile->inline_habit != INLINE_IGNORED &&
                 (kind == IBV_WC_SEND || kind == IBV_WC_RDMA_WRITE);
  if (inlined && length > qp->cap.max_inline_data) return profile->full_inline_errno;

  struct send *send = malloc(sizeof *send + (inlined ? length : count * sizeof *wr->sg_list));
  send->wr = *wr;
  send->wr.num_sge = count;
  send->length = length;
  if (!inlined) send->wr.send_flags &= ~IBV_SEND_INLINE;
  if (qp->ibv.qp_type == IBV_QPT_UD) send->way = ((struct ah *)wr->wr.ud.ah)->way;
  if (kind == IBV_WC_BIND_MW && wr->bind_mw.bind_info.mr) send->wr.invalidate_rkey = wr->bind_mw.bind_info.mr->lkey;
  char *bytes = (char *)send->sges;
  for (int i = 0; i < count; i++) {
    if (inlined) bytes = mempcpy(bytes, (void *)wr->sg_list[i].addr, wr->sg_list[i].length);
    else send->sges[i] = wr->sg_list[i];
  }
  append(into, send);
  return 0;
}

void sends_clear(struct sends *list) {
  for (struct send *send; (send = list->first); free(send)) list->first = send->next;
}

/* Queues all of the requests or none, and empties the list. */
int sends_submit(struct qp *qp, struct sends *list) {
  uint32_t held = qp->posted - qp->retired;
  for (struct send *send = list->first; send; send = send->next) held++;
  bool refused = qp->state < IBV_QPS_RTS || (profile->refuses_posts_in_error && qp->ibv.state != IBV_QPS_RTS);
  if (refused || held > qp->cap.max_send_wr) return sends_clear(list), refused ? EINVAL : ENOMEM;
  for (struct send *send; (send = list->first);) {
    list->first = send->next;
    send->serial = ++qp->posted;
    append(&qp->sends, send);
    facts.sends++;
    facts.inline_sends += !!(send->wr.send_flags & IBV_SEND_INLINE);
  }
  engine_schedule(qp);
  return 0;
}

int post_send(struct ibv_qp *pair, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  LOCKED;
  facts.doorbells++;
  for (; wr; wr = wr->next) {
    struct sends one = {0};
    int error = send_copy((struct qp *)pair, wr, &one);
    if (error || (error = sends_submit((struct qp *)pair, &one))) return *bad = wr, error;
  }
  return 0;
}

/* Ends the first request. One that fails has a completion whether or not it was signalled. */
void send_complete(struct qp *qp, enum ibv_wc_status status) {
  struct send *send = qp->sends.first;
  qp->sends.first = send->next;
  qp->timeouts = qp->rnr_naks = 0;
  if (status != IBV_WC_SUCCESS || qp->signal_all || send->wr.send_flags & IBV_SEND_SIGNALED) {
    struct entry entry = {.qp = qp, .serial = send->serial,
                          .wc = {.wr_id = send->wr.wr_id, .status = status, .opcode = completion_opcode(send->wr.opcode)}};
    /* providers/mlx5/cq.c: handle_good_req gives no length for a send or a write. */
    if (entry.wc.opcode != IBV_WC_SEND && entry.wc.opcode != IBV_WC_RDMA_WRITE) entry.wc.byte_len = send->length;
    cq_add(qp->ibv.send_cq, &entry, false);
  }
  free(send);
}
