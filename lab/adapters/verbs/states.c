/* A queue pair's states and attributes. */
#include "adapter.h"

enum { VENDOR_OUI = 0x15b3, ECE_OPTIONS = 0x30000003 };

void qp_raise(struct qp *qp, enum ibv_event_type type) {
  events_raise(async_events(qp->ibv.context), &qp->source, qp, type);
}

/* The flush follows a moment later, as the engine comes to it. */
void qp_fail(struct qp *qp) {
  if (qp->state == IBV_QPS_ERR) return;
  qp->state = IBV_QPS_ERR;
  engine_cancel(qp);
  engine_schedule(qp);
  if (qp->ibv.srq) qp_raise(qp, IBV_EVENT_QP_LAST_WQE_REACHED);
  if (qp->on_end) qp->on_end(qp);
}

/* providers/mana/cq.c: handle_rc_error_cqe; providers/mana/mana.c: mana_async_event. */
void qp_notice_error(struct qp *qp) {
  if (profile->refuses_posts_in_error && qp->state == IBV_QPS_ERR) qp->ibv.state = IBV_QPS_ERR;
}

/* core/verbs.c: qp_state_table, without alternate paths and draining. */
static bool is_allowed(enum ibv_qp_type type, enum ibv_qp_state from, enum ibv_qp_state to, int mask) {
  bool rc = type == IBV_QPT_RC, ud = type == IBV_QPT_UD;
  int rights = ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS, initial = IBV_QP_PKEY_INDEX | IBV_QP_PORT | rights;
  int required = 0, optional = 0;
  if (from == IBV_QPS_RESET && to == IBV_QPS_INIT) {
    required = initial;
  } else if (from == IBV_QPS_INIT && to == IBV_QPS_INIT) {
    optional = initial;
  } else if (from == IBV_QPS_INIT && to == IBV_QPS_RTR) {
    if (!ud) required = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    if (rc) required |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    optional = IBV_QP_PKEY_INDEX | rights;
  } else if ((from == IBV_QPS_RTR || from == IBV_QPS_RTS) && to == IBV_QPS_RTS) {
    if (from == IBV_QPS_RTR)
      required = IBV_QP_SQ_PSN | (rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC : 0);
    optional = IBV_QP_CUR_STATE | rights | (rc ? IBV_QP_MIN_RNR_TIMER : 0);
  } else if (to != IBV_QPS_RESET && (to != IBV_QPS_ERR || from == IBV_QPS_RESET)) {
    return false;
  }
  return (mask & required) == required && !(mask & ~(required | optional | IBV_QP_STATE));
}

static bool is_in_range(const struct ibv_qp_attr *attr, int mask) {
  return !(mask & IBV_QP_PORT && attr->port_num != 1) && !(mask & IBV_QP_PKEY_INDEX && attr->pkey_index) &&
         !(mask & IBV_QP_AV && !is_valid_way(&attr->ah_attr)) &&
         !(mask & IBV_QP_PATH_MTU && (attr->path_mtu < IBV_MTU_256 || attr->path_mtu > IBV_MTU_4096)) &&
         !(mask & IBV_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > profile->max_reads) &&
         !(mask & IBV_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > profile->max_reads);
}

static void keep(struct qp *qp, const struct ibv_qp_attr *attr, int mask) {
#define KEEP(bit, field) if (mask & IBV_QP_##bit) qp->attr.field = attr->field
  KEEP(ACCESS_FLAGS, qp_access_flags);
  KEEP(PORT, port_num);
  KEEP(QKEY, qkey);
  KEEP(AV, ah_attr);
  KEEP(PATH_MTU, path_mtu);
  KEEP(DEST_QPN, dest_qp_num);
  KEEP(RQ_PSN, rq_psn);
  KEEP(SQ_PSN, sq_psn);
  KEEP(TIMEOUT, timeout);
  KEEP(RETRY_CNT, retry_cnt);
  KEEP(RNR_RETRY, rnr_retry);
  KEEP(MIN_RNR_TIMER, min_rnr_timer);
  KEEP(MAX_QP_RD_ATOMIC, max_rd_atomic);
  KEEP(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
  qp->ece_pending = false;
  if (mask & IBV_QP_TIMEOUT) facts.ack_timeout = attr->timeout;
  if (mask & IBV_QP_MIN_RNR_TIMER) facts.min_rnr_timer = attr->min_rnr_timer;
  if (mask & IBV_QP_AV) {
    facts.traffic_class = attr->ah_attr.grh.traffic_class;
    facts.service_level = attr->ah_attr.sl;
    facts.ece_connections += qp->ece_set;
  }
}

/* hw/irdma/verbs.c: irdma_modify_qp. Only the connection manager makes a queue pair ready to send. */
static int modify_iwarp(struct qp *qp, const struct ibv_qp_attr *attr, int mask, enum ibv_qp_state to) {
  bool ending = to == IBV_QPS_ERR || to == IBV_QPS_RESET;
  if (mask & IBV_QP_STATE && !ending && (to > IBV_QPS_RTR || qp->state > IBV_QPS_RTR)) return EINVAL;
  keep(qp, attr, mask & IBV_QP_ACCESS_FLAGS);
  if (ending) qp_fail(qp);
  else qp->state = to;
  qp->ibv.state = to;
  return 0;
}

int ibv_modify_qp(struct ibv_qp *pair, struct ibv_qp_attr *attr, int mask) {
  BLOCKING_CALL;
  struct qp *qp = (struct qp *)pair;
  enum ibv_qp_state to = mask & IBV_QP_STATE ? attr->qp_state : qp->state;
  if (profile->link == IWARP) return modify_iwarp(qp, attr, mask, to);
  if (!is_allowed(pair->qp_type, qp->state, to, mask) || !is_in_range(attr, mask)) return EINVAL;
  keep(qp, attr, mask);
  if (to == IBV_QPS_ERR) qp_fail(qp);
  if (to == IBV_QPS_RESET) qp_empty(qp);
  pair->state = qp->state = to;
  return 0;
}

int ibv_query_qp(struct ibv_qp *pair, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
  if (profile->no_query_qp) return EOPNOTSUPP;
  BLOCKING_CALL;
  struct qp *qp = (struct qp *)pair;
  *attr = qp->attr;
  attr->qp_state = attr->cur_qp_state = qp->state;
  attr->cap = qp->cap;
  *init = (struct ibv_qp_init_attr){pair->qp_context, pair->send_cq, pair->recv_cq, pair->srq,
                                    qp->cap,          pair->qp_type, qp->signal_all};
  if (mask & IBV_QP_STATE) pair->state = qp->state;
  return 0;
}

/* providers/mlx5/verbs.c: mlx5_query_ece and mlx5_set_ece. The next modify agrees on the options. */
int ibv_query_ece(struct ibv_qp *pair, struct ibv_ece *ece) {
  if (!profile->ece) return errno = EOPNOTSUPP;
  LOCKED;
  struct qp *qp = (struct qp *)pair;
  uint32_t agreed = qp->ece_pending ? 0 : qp->ece & ECE_OPTIONS;
  *ece = (struct ibv_ece){.vendor_id = VENDOR_OUI, .options = qp->ece_set ? agreed : ECE_OPTIONS};
  return 0;
}

int ibv_set_ece(struct ibv_qp *pair, struct ibv_ece *ece) {
  if (!ece->vendor_id || !profile->ece) return errno = EOPNOTSUPP;
  if (ece->comp_mask || ece->vendor_id != VENDOR_OUI) return errno = EINVAL;
  LOCKED;
  struct qp *qp = (struct qp *)pair;
  qp->ece = ece->options;
  qp->ece_set = qp->ece_pending = ece->options;
  return 0;
}
