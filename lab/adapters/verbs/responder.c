/* Runs a request at its target: checks keys and rights, moves the bytes, completes a receive. */
#include "adapter.h"

static const struct answer DONE = {ANSWERED, IBV_WC_SUCCESS};

/* A reliable connection ends at the first fault. The others drop the message. */
static struct answer refuse(struct qp *qp, enum ibv_wc_status status) {
  if (qp->ibv.qp_type == IBV_QPT_RC) {
    qp_raise(qp, status == IBV_WC_REM_ACCESS_ERR ? IBV_EVENT_QP_ACCESS_ERR : IBV_EVENT_QP_REQ_ERR);
    qp_fail(qp);
  }
  return (struct answer){ANSWERED, status};
}

static struct answer not_ready(struct qp *qp) {
  return profile->link == IWARP ? refuse(qp, IBV_WC_REM_OP_ERR) : (struct answer){NOT_READY};
}

/* An access of no bytes needs no key. */
static bool open_remote(struct qp *qp, uint32_t key, uint64_t address, uint64_t length, unsigned access, struct spans *spans) {
  spans->count = length != 0;
  spans->length = spans->at[0].length = length;
  spans->at[0].bytes = length ? key_open(key, qp->ibv.pd, address, length, access, qp) : NULL;
  return qp->attr.qp_access_flags & access && (!length || spans->at[0].bytes);
}

static void complete_receive(struct qp *qp, struct receive *receive, struct send *send, struct ibv_wc wc) {
  enum ibv_wr_opcode opcode = send->wr.opcode;
  wc.wr_id = receive->id;
  if (opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM) wc.wc_flags |= IBV_WC_WITH_IMM;
  if (opcode == IBV_WR_SEND_WITH_INV) wc.wc_flags |= IBV_WC_WITH_INV;
  if (wc.wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV)) wc.imm_data = send->wr.imm_data;
  cq_add(qp->ibv.recv_cq, &(struct entry){.wc = wc, .qp = qp, .receive = true}, send->wr.send_flags & IBV_SEND_SOLICITED);
  free(receive);
}

static void put_in_front(struct spans *spans, unsigned char *header) {
  memmove(&spans->at[1], &spans->at[0], spans->count++ * sizeof *spans->at);
  spans->at[0].bytes = (char *)header;
  spans->at[0].length = GRH_BYTES;
  spans->length += GRH_BYTES;
}

static struct answer on_send(struct qp *qp, struct qp *sender, struct send *send, struct spans *message) {
  struct receive *receive = receive_take(qp);
  if (!receive) return not_ready(qp);
  struct ibv_wc wc = {.opcode = IBV_WC_RECV};
  unsigned char header[GRH_BYTES];
  if (qp->ibv.qp_type == IBV_QPT_UD) {
    routing_header(header, &send->way);
    put_in_front(message, header);
    wc.wc_flags = send->way.is_global ? IBV_WC_GRH : 0;
    wc.src_qp = sender->ibv.qp_num;
    wc.slid = profile->link == INFINIBAND ? LID : 0;
  }
  struct spans buffer;
  struct ibv_pd *pd = qp->ibv.srq ? qp->ibv.srq->pd : qp->ibv.pd;
  if (!spans_open(&buffer, receive->sges, receive->count, pd, IBV_ACCESS_LOCAL_WRITE)) wc.status = IBV_WC_LOC_PROT_ERR;
  else if (buffer.length < message->length) wc.status = IBV_WC_LOC_LEN_ERR;
  else if (send->wr.opcode == IBV_WR_SEND_WITH_INV && !window_invalidate(qp, send->wr.invalidate_rkey))
    wc.status = IBV_WC_MW_BIND_ERR;
  else spans_copy(&buffer, message);
  wc.byte_len = message->length;
  complete_receive(qp, receive, send, wc);
  if (wc.status == IBV_WC_SUCCESS) return DONE;
  qp_fail(qp);
  return (struct answer){ANSWERED, wc.status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR};
}

static struct answer on_write(struct qp *qp, struct send *send, struct spans *message) {
  struct spans target;
  if (!open_remote(qp, send->wr.wr.rdma.rkey, send->wr.wr.rdma.remote_addr, send->length, IBV_ACCESS_REMOTE_WRITE, &target))
    return refuse(qp, IBV_WC_REM_ACCESS_ERR);
  struct receive *receive = NULL;
  if (send->wr.opcode == IBV_WR_RDMA_WRITE_WITH_IMM && !(receive = receive_take(qp))) return not_ready(qp);
  spans_copy(&target, message);
  if (receive) complete_receive(qp, receive, send, (struct ibv_wc){.opcode = IBV_WC_RECV_RDMA_WITH_IMM, .byte_len = send->length});
  return DONE;
}

static struct answer on_read(struct qp *qp, struct send *send, struct spans *sink) {
  struct spans source;
  if (!open_remote(qp, send->wr.wr.rdma.rkey, send->wr.wr.rdma.remote_addr, send->length, IBV_ACCESS_REMOTE_READ, &source))
    return refuse(qp, IBV_WC_REM_ACCESS_ERR);
  if (!qp->attr.max_dest_rd_atomic) return refuse(qp, IBV_WC_REM_INV_REQ_ERR);
  spans_copy(sink, &source);
  return DONE;
}

static struct answer on_atomic(struct qp *qp, struct send *send, struct spans *sink) {
  struct spans word;
  uint64_t address = send->wr.wr.atomic.remote_addr, old = send->wr.wr.atomic.compare_add;
  if (address % sizeof old) return refuse(qp, IBV_WC_REM_INV_REQ_ERR);
  if (!open_remote(qp, send->wr.wr.atomic.rkey, address, sizeof old, IBV_ACCESS_REMOTE_ATOMIC, &word))
    return refuse(qp, IBV_WC_REM_ACCESS_ERR);
  if (!qp->attr.max_dest_rd_atomic) return refuse(qp, IBV_WC_REM_INV_REQ_ERR);
  _Atomic uint64_t *target = (_Atomic uint64_t *)word.at[0].bytes;
  if (send->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) old = atomic_fetch_add(target, old);
  else atomic_compare_exchange_strong(target, &old, send->wr.wr.atomic.swap);
  word.at[0].bytes = (char *)&old;
  spans_copy(sink, &word);
  return DONE;
}

struct answer respond(struct qp *qp, struct qp *sender, struct send *send, struct spans *local) {
  if (!qp->heard && qp->state == IBV_QPS_RTR && qp->ibv.qp_type != IBV_QPT_UD) qp_raise(qp, IBV_EVENT_COMM_EST);
  qp->heard = true;
  switch (send->wr.opcode) {
  case IBV_WR_RDMA_WRITE:
  case IBV_WR_RDMA_WRITE_WITH_IMM: return on_write(qp, send, local);
  case IBV_WR_RDMA_READ: return on_read(qp, send, local);
  case IBV_WR_ATOMIC_CMP_AND_SWP:
  case IBV_WR_ATOMIC_FETCH_AND_ADD: return on_atomic(qp, send, local);
  default: return on_send(qp, sender, send, local);
  }
}
