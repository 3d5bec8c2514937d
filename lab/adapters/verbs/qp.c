/* Creates and destroys queue pairs. */
#include "adapter.h"

enum { FIRST_NUMBER = 0x100, REQUEST_HEADER_BYTES = 32, REQUEST_BLOCK_BYTES = 64 };
static struct qp *table[MAX_QPS];

struct qp *qp_find(uint32_t number) { return number - FIRST_NUMBER < MAX_QPS ? table[number - FIRST_NUMBER] : NULL; }

static void assign_number(struct qp *qp) {
  static uint32_t next;
  while (table[next]) next = (next + 1) % MAX_QPS;
  table[next] = qp;
  qp->ibv.qp_num = FIRST_NUMBER + next;
  next = (next + 1) % MAX_QPS;
}

static int check(struct ibv_context *context, const struct ibv_qp_init_attr_ex *init) {
  const struct ibv_qp_cap *cap = &init->cap;
  enum ibv_qp_type type = init->qp_type;
  if (type != IBV_QPT_RC && !(type == IBV_QPT_UC && profile->uc) && !(type == IBV_QPT_UD && profile->ud))
    return EOPNOTSUPP;
  if (init->comp_mask & ~(IBV_QP_INIT_ATTR_PD | (profile->batches ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0)))
    return EOPNOTSUPP;
  if (!(init->comp_mask & IBV_QP_INIT_ATTR_PD) || !init->send_cq || !init->recv_cq) return EINVAL;
  if (init->pd->context != context || init->send_cq->context != context || init->recv_cq->context != context)
    return EINVAL;
  if (init->srq && (init->srq->context != context || type == IBV_QPT_UC)) return EINVAL;
  if (MAX(cap->max_send_wr, init->srq ? 0 : cap->max_recv_wr) > (uint32_t)profile->max_qp_wr) return EINVAL;
  if (MAX(cap->max_send_sge, init->srq ? 0 : cap->max_recv_sge) > (uint32_t)profile->max_sge) return EINVAL;
  if (profile->inline_habit == INLINE_REFUSED_ABOVE && cap->max_inline_data > (uint32_t)profile->max_inline)
    return EINVAL;
  if (profile->min_qp_wr && !cap->max_send_wr) return EINVAL;
  return facts.qps == MAX_QPS ? ENOMEM : 0;
}

static uint32_t granted_depth(uint32_t asked) {
  return asked && profile->rounds_up ? power_of_two(MAX(asked, (uint32_t)profile->min_qp_wr)) : asked;
}

static struct ibv_qp_cap granted(const struct ibv_qp_init_attr_ex *init) {
  struct ibv_qp_cap cap = init->cap;
  cap.max_send_wr = granted_depth(cap.max_send_wr);
  cap.max_recv_wr = init->srq ? 0 : granted_depth(cap.max_recv_wr);
  if (init->srq) cap.max_recv_sge = 0;
  if (profile->inline_habit == INLINE_CUT) cap.max_inline_data = MIN(cap.max_inline_data, (uint32_t)profile->max_inline);
  return cap;
}

/* An estimate after providers/mlx5/verbs.c: mlx5_calc_wq_size. Every request has room for inline bytes. */
static size_t queue_bytes(const struct ibv_qp_cap *cap) {
  size_t inline_bytes = profile->inline_habit == INLINE_IGNORED ? 0 : cap->max_inline_data + 4;
  size_t request = REQUEST_HEADER_BYTES + MAX(cap->max_send_sge * sizeof(struct ibv_sge), inline_bytes);
  return power_of_two(cap->max_send_wr * roundup(request, REQUEST_BLOCK_BYTES)) +
         cap->max_recv_wr * power_of_two(cap->max_recv_sge * sizeof(struct ibv_sge));
}

static void count_use(struct ibv_qp *qp, int change) {
  ((struct pd *)qp->pd)->users += change;
  ((struct cq *)qp->send_cq)->users += change;
  ((struct cq *)qp->recv_cq)->users += change;
  if (qp->srq) ((struct srq *)qp->srq)->users += change;
  facts.qps += change;
}

struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *init) {
  BLOCKING_CALL;
  int error = check(context, init);
  if (error) return profile->create_qp_leaves_errno ? NULL : no_object(error);
  struct ibv_qp_cap cap = granted(init);
  long pinned = lock_pages(0, queue_bytes(&cap));
  if (pinned < 0) return NULL;
  struct qp *qp = calloc(1, sizeof *qp);
  qp->ibv = (struct ibv_qp){.context = context, .qp_context = init->qp_context, .pd = init->pd, .srq = init->srq,
                            .send_cq = init->send_cq, .recv_cq = init->recv_cq, .qp_type = init->qp_type};
  qp->cap = init->cap = cap;
  qp->receives = (struct receives){.depth = cap.max_recv_wr, .max_sge = cap.max_recv_sge};
  qp->signal_all = init->sq_sig_all;
  qp->locked = pinned;
  qp->extended = init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  if (qp->extended) batches_offer(&qp->ex);
  assign_number(qp);
  count_use(&qp->ibv, 1);
  return &qp->ibv;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
  struct ibv_qp_init_attr_ex extended = {.pd = pd, .comp_mask = IBV_QP_INIT_ATTR_PD};
  memcpy(&extended, init, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
  struct ibv_qp *qp = create_qp_ex(pd->context, &extended);
  init->cap = extended.cap;
  return qp;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp) { return ((struct qp *)qp)->extended ? (struct ibv_qp_ex *)qp : NULL; }

/* Drops the requests and their completions. */
void qp_empty(struct qp *qp) {
  engine_cancel(qp);
  cq_sweep(qp->ibv.send_cq, qp);
  if (qp->ibv.recv_cq != qp->ibv.send_cq) cq_sweep(qp->ibv.recv_cq, qp);
  sends_clear(&qp->sends);
  receives_clear(&qp->receives);
  qp->retired = qp->posted;
  qp->timeouts = qp->rnr_naks = 0;
  qp->heard = false;
}

int ibv_destroy_qp(struct ibv_qp *pair) {
  BLOCKING_CALL;
  struct qp *qp = (struct qp *)pair;
  table[pair->qp_num - FIRST_NUMBER] = NULL;
  qp->state = IBV_QPS_ERR;
  if (qp->on_end) qp->on_end(qp);
  qp_empty(qp);
  events_forget(async_events(pair->context), &qp->source);
  unlock_pages(qp->locked);
  count_use(pair, -1);
  free(qp);
  return 0;
}
