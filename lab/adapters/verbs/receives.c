/* Receive queues: a queue pair's own, and shared ones. */
#include "adapter.h"

static int add(struct receives *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
  for (; wr; wr = wr->next) {
    int error = queue->held == queue->depth ? ENOMEM : (uint32_t)wr->num_sge > queue->max_sge ? EINVAL : 0;
    if (error) return *bad = wr, error;
    struct receive *receive = malloc(sizeof *receive + wr->num_sge * sizeof *wr->sg_list);
    *receive = (struct receive){.id = wr->wr_id, .count = wr->num_sge};
    for (int i = 0; i < wr->num_sge; i++) receive->sges[i] = wr->sg_list[i];
    *(queue->first ? &queue->last->next : &queue->first) = receive;
    queue->last = receive;
    queue->waiting++;
    queue->held++;
  }
  return 0;
}

static struct receive *take(struct receives *queue) {
  struct receive *receive = queue->first;
  if (receive) queue->first = receive->next, queue->waiting--;
  return receive;
}

/* The next buffer for a message, which the caller completes and frees, or NULL. */
struct receive *receive_take(struct qp *qp) {
  struct srq *srq = (struct srq *)qp->ibv.srq;
  if (!srq) return take(&qp->receives);
  struct receive *receive = take(&srq->queue);
  if (receive && srq->queue.waiting < srq->limit) {
    srq->limit = 0;
    events_raise(async_events(srq->ibv.context), &srq->source, srq, IBV_EVENT_SRQ_LIMIT_REACHED);
  }
  return receive;
}

/* A shared queue's buffers stay where they are. */
void receives_flush(struct qp *qp) {
  for (struct receive *receive; (receive = take(&qp->receives)); free(receive)) {
    struct entry entry = {.wc = {.wr_id = receive->id, .status = IBV_WC_WR_FLUSH_ERR}, .qp = qp, .receive = true};
    cq_add(qp->ibv.recv_cq, &entry, false);
  }
}

void receives_clear(struct receives *queue) {
  while (queue->first) free(take(queue));
  queue->held = 0;
}

int post_recv(struct ibv_qp *pair, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
  LOCKED;
  struct qp *qp = (struct qp *)pair;
  if (pair->srq || qp->state == IBV_QPS_RESET || (profile->refuses_posts_in_error && pair->state == IBV_QPS_ERR))
    return *bad = wr, EINVAL;
  int error = add(&qp->receives, wr, bad);
  if (qp->state == IBV_QPS_ERR) engine_schedule(qp);
  return error;
}

int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
  LOCKED;
  return add(&((struct srq *)srq)->queue, wr, bad);
}

/* As on an adapter, the limit that is given here arms nothing. */
struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init) {
  BLOCKING_CALL;
  struct ibv_srq_attr *attr = &init->attr;
  if (!profile->srq) return no_object(EOPNOTSUPP);
  if (!attr->max_wr || attr->max_wr >= (uint32_t)profile->max_qp_wr || attr->max_sge > (uint32_t)profile->max_sge)
    return no_object(EINVAL);
  if (profile->rounds_up) attr->max_wr = power_of_two(attr->max_wr + 1) - 1;
  long pinned = lock_pages(0, attr->max_wr * power_of_two((attr->max_sge + 1) * sizeof(struct ibv_sge)));
  if (pinned < 0) return NULL;
  struct srq *srq = calloc(1, sizeof *srq);
  srq->ibv = (struct ibv_srq){.context = pd->context, .srq_context = init->srq_context, .pd = pd};
  srq->queue = (struct receives){.depth = attr->max_wr, .max_sge = attr->max_sge};
  srq->locked = pinned;
  ((struct pd *)pd)->users++;
  facts.srqs++;
  return &srq->ibv;
}

/* It arms the limit, and does not change the size. */
int ibv_modify_srq(struct ibv_srq *queue, struct ibv_srq_attr *attr, int mask) {
  BLOCKING_CALL;
  struct srq *srq = (struct srq *)queue;
  if (mask & ~IBV_SRQ_LIMIT || (mask && attr->srq_limit > srq->queue.depth)) return EINVAL;
  if (mask) srq->limit = attr->srq_limit;
  return 0;
}

int ibv_query_srq(struct ibv_srq *queue, struct ibv_srq_attr *attr) {
  BLOCKING_CALL;
  struct srq *srq = (struct srq *)queue;
  *attr = (struct ibv_srq_attr){srq->queue.depth, srq->queue.max_sge, srq->limit};
  return 0;
}

int ibv_destroy_srq(struct ibv_srq *queue) {
  BLOCKING_CALL;
  struct srq *srq = (struct srq *)queue;
  if (srq->users) return EBUSY;
  events_forget(async_events(queue->context), &srq->source);
  receives_clear(&srq->queue);
  unlock_pages(srq->locked);
  ((struct pd *)queue->pd)->users--;
  facts.srqs--;
  free(srq);
  return 0;
}
