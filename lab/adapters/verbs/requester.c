/* Runs a request at its sender: checks its memory, finds the peer, retries, completes. */
#include "adapter.h"

enum { FOR_EVER = 7, PSN_MASK = 0xffffff };

/* A segment without bytes needs no key. */
bool spans_open(struct spans *spans, const struct ibv_sge *sges, int count, struct ibv_pd *pd, unsigned access) {
  spans->count = spans->length = 0;
  for (const struct ibv_sge *sge = sges; sge < sges + count; sge++) {
    if (!sge->length) continue;
    char *bytes = key_open(sge->lkey, pd, sge->addr, sge->length, access, NULL);
    if (!bytes) return false;
    spans->at[spans->count].bytes = bytes;
    spans->at[spans->count++].length = sge->length;
    spans->length += sge->length;
  }
  return true;
}

/* `to` is at least as long as `from`. */
void spans_copy(const struct spans *to, const struct spans *from) {
  uint64_t filled = 0;
  for (int source = 0, target = 0; source < from->count; source++) {
    for (uint64_t done = 0; done < from->at[source].length;) {
      uint64_t part = MIN(from->at[source].length - done, to->at[target].length - filled);
      memmove(to->at[target].bytes + filled, from->at[source].bytes + done, part);
      done += part;
      filled += part;
      if (filled == to->at[target].length) target++, filled = 0;
    }
  }
}

static enum ibv_wc_status open_local(struct qp *qp, struct send *send, struct spans *spans) {
  enum ibv_wr_opcode opcode = send->wr.opcode;
  bool atomic = opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  bool fetches = atomic || opcode == IBV_WR_RDMA_READ;
  uint64_t most = qp->ibv.qp_type == IBV_QPT_UD ? MTU_BYTES : profile->max_msg_sz ? profile->max_msg_sz : 1u << 30;
  if (send->length > most || (atomic && send->length != sizeof(uint64_t))) return IBV_WC_LOC_LEN_ERR;
  if (fetches && !qp->attr.max_rd_atomic) return IBV_WC_LOC_QP_OP_ERR;
  if (send->wr.send_flags & IBV_SEND_INLINE) {
    spans->count = 1;
    spans->at[0].bytes = (char *)send->sges;
    spans->length = spans->at[0].length = send->length;
    return IBV_WC_SUCCESS;
  }
  /* On iWARP the answer to a read is the peer's write (RFC 5040). */
  unsigned sink = profile->link == IWARP ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_LOCAL_WRITE;
  bool open = spans_open(spans, send->sges, send->wr.num_sge, qp->ibv.pd, fetches ? sink : 0);
  return open ? IBV_WC_SUCCESS : IBV_WC_LOC_PROT_ERR;
}

/* Who hears the request. A sequence number counts requests here, not packets. */
static struct qp *peer_of(struct qp *qp, struct send *send) {
  bool datagram = qp->ibv.qp_type == IBV_QPT_UD;
  struct qp *peer = qp_find(datagram ? send->wr.wr.ud.remote_qpn : qp->attr.dest_qp_num);
  if (!peer || peer->ibv.qp_type != qp->ibv.qp_type || (peer->state != IBV_QPS_RTR && peer->state != IBV_QPS_RTS))
    return NULL;
  if (!leads_here(datagram ? &send->way : &qp->attr.ah_attr)) return NULL;
  if (datagram) {
    uint32_t qkey = send->wr.wr.ud.remote_qkey;
    return (qkey >> 31 ? qp->attr.qkey : qkey) == peer->attr.qkey ? peer : NULL;
  }
  bool in_sequence = qp->ibv.qp_type == IBV_QPT_UC || !((qp->attr.sq_psn ^ peer->attr.rq_psn) & PSN_MASK);
  return peer->attr.dest_qp_num == qp->ibv.qp_num && in_sequence ? peer : NULL;
}

/* 1 is 10 us, each two steps double the wait, and 0 stands for 32: 655 ms. */
static uint64_t rnr_wait_ns(unsigned timer) {
  unsigned step = timer % 32 ? timer % 32 : 32;
  return step == 1 ? 10000 : (step % 2 ? 15000ull : 10000ull) << step / 2;
}

static bool finish(struct qp *qp, enum ibv_wc_status status) {
  send_complete(qp, status);
  if (status != IBV_WC_SUCCESS) qp_fail(qp);
  return true;
}

/* Returns false if the request must wait. */
bool run_first_send(struct qp *qp) {
  struct send *send = qp->sends.first;
  if (qp->state == IBV_QPS_ERR) return finish(qp, IBV_WC_WR_FLUSH_ERR);
  if (send->wr.opcode == IBV_WR_BIND_MW) return finish(qp, window_bind(qp, &send->wr) ? IBV_WC_SUCCESS : IBV_WC_MW_BIND_ERR);
  if (send->wr.opcode == IBV_WR_LOCAL_INV)
    return finish(qp, window_invalidate(qp, send->wr.invalidate_rkey) ? IBV_WC_SUCCESS : IBV_WC_MW_BIND_ERR);
  if (qp->timeouts > qp->attr.retry_cnt) return finish(qp, IBV_WC_RETRY_EXC_ERR);

  struct spans local;
  enum ibv_wc_status status = open_local(qp, send, &local);
  if (status != IBV_WC_SUCCESS) return finish(qp, status);
  struct qp *peer = peer_of(qp, send);
  struct answer answer = peer ? respond(peer, qp, send, &local) : (struct answer){NO_ANSWER};
  if (qp->ibv.qp_type != IBV_QPT_RC) return finish(qp, IBV_WC_SUCCESS);

  if (answer.kind == NO_ANSWER) {
    qp->timeouts += qp->attr.timeout != 0; /* 0 is for ever. */
    engine_retry(qp, 4096ull << (qp->attr.timeout ? qp->attr.timeout % 32 : 14));
    return false;
  }
  if (answer.kind == NOT_READY) {
    facts.rnr_naks++;
    if (qp->attr.rnr_retry != FOR_EVER && qp->rnr_naks++ == qp->attr.rnr_retry) return finish(qp, IBV_WC_RNR_RETRY_EXC_ERR);
    engine_retry(qp, rnr_wait_ns(peer->attr.min_rnr_timer));
    return false;
  }
  qp->attr.sq_psn++;
  peer->attr.rq_psn++;
  /* On iWARP a send or a write is done once TCP has delivered it, whatever then becomes of it. */
  bool unanswered = profile->link == IWARP && send->wr.opcode != IBV_WR_RDMA_READ;
  return finish(qp, unanswered ? IBV_WC_SUCCESS : answer.status);
}
