/* Completion queues. Polling a completion is what frees its slot, and the unsignalled ones before it. */
#include "adapter.h"

enum { ENTRY_BYTES = 64 };

static struct events *channel_events(struct ibv_cq *cq) { return &((struct channel *)cq->channel)->events; }

static struct entry *entry_at(struct cq *cq, int position) {
  int index = cq->head + position;
  return &cq->ring[index < cq->ibv.cqe ? index : index - cq->ibv.cqe];
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *cq_context,
                             struct ibv_comp_channel *channel, int vector) {
  BLOCKING_CALL;
  if (size < 1 || size > profile->max_cqe || vector < 0 || vector >= context->num_comp_vectors)
    return no_object(EINVAL);
  if (profile->rounds_up) size = MIN((int)power_of_two(size + 1) - 1, profile->max_cqe);
  long pinned = lock_pages(0, (size_t)size * ENTRY_BYTES);
  if (pinned < 0) return NULL;
  struct cq *cq = calloc(1, sizeof *cq);
  cq->ibv = (struct ibv_cq){.context = context, .channel = channel, .cq_context = cq_context, .cqe = size};
  cq->ring = malloc(size * sizeof *cq->ring);
  cq->locked = pinned;
  if (channel) channel->refcnt++;
  facts.cqs++;
  return &cq->ibv;
}

int ibv_destroy_cq(struct ibv_cq *queue) {
  BLOCKING_CALL;
  struct cq *cq = (struct cq *)queue;
  if (cq->users) return EBUSY;
  events_forget(async_events(queue->context), &cq->errors);
  if (queue->channel) {
    events_forget(channel_events(queue), &cq->notifications);
    queue->channel->refcnt--;
  }
  unlock_pages(cq->locked);
  free(cq->ring);
  free(cq);
  facts.cqs--;
  return 0;
}

void cq_add(struct ibv_cq *queue, const struct entry *entry, bool solicited) {
  struct cq *cq = (struct cq *)queue;
  if (!cq->overrun && cq->count == queue->cqe) {
    cq->overrun = true;
    facts.overruns++;
    events_raise(async_events(queue->context), &cq->errors, cq, IBV_EVENT_CQ_ERR);
  }
  if (cq->overrun) {
    if (entry->qp->state != IBV_QPS_ERR) qp_raise(entry->qp, IBV_EVENT_QP_FATAL);
    qp_fail(entry->qp);
    return;
  }
  struct entry *added = entry_at(cq, cq->count);
  *added = *entry;
  if (entry->wc.status != IBV_WC_SUCCESS) /* Nothing else has a meaning then. */
    added->wc = (struct ibv_wc){.wr_id = entry->wc.wr_id, .status = entry->wc.status, .opcode = 0xff, .byte_len = ~0u};
  added->wc.qp_num = entry->qp->ibv.qp_num;
  atomic_store_explicit(&cq->count, cq->count + 1, memory_order_release);
  ++*(entry->receive ? &facts.receive_completions : &facts.send_completions);
  if (cq->arming == ARMED || (cq->arming == SOLICITED && (solicited || entry->wc.status != IBV_WC_SUCCESS))) {
    cq->arming = UNARMED;
    facts.notifications++;
    if (queue->channel) events_raise(channel_events(queue), &cq->notifications, cq, 0);
  }
}

static void free_slot(const struct entry *entry) {
  struct qp *qp = entry->qp;
  if (!entry->receive) qp->retired = entry->serial;
  else if (qp->ibv.srq) ((struct srq *)qp->ibv.srq)->queue.held--;
  else qp->receives.held--;
}

/* Every profile's provider removes the completions of a queue pair that it destroys or resets. */
void cq_sweep(struct ibv_cq *queue, struct qp *qp) {
  struct cq *cq = (struct cq *)queue;
  int kept = 0;
  for (int i = 0, count = cq->count; i < count; i++) {
    struct entry *entry = entry_at(cq, i);
    if (entry->qp == qp) free_slot(entry);
    else *entry_at(cq, kept++) = *entry;
  }
  cq->count = kept;
}

int poll_cq(struct ibv_cq *queue, int most, struct ibv_wc *out) {
  struct cq *cq = (struct cq *)queue;
  if (engine_has_work) engine_help();
  if (!cq->count) return 0;
  LOCKED;
  int count = cq->count, taken = MIN(most, count);
  for (int i = 0; i < taken; i++) {
    out[i] = entry_at(cq, i)->wc;
    free_slot(entry_at(cq, i));
    if (out[i].status != IBV_WC_SUCCESS) qp_notice_error(entry_at(cq, i)->qp);
  }
  cq->head = taken == count ? 0 : entry_at(cq, taken) - cq->ring;
  atomic_store_explicit(&cq->count, count - taken, memory_order_release);
  return taken;
}

/* Only a completion that is added later notifies. */
int req_notify_cq(struct ibv_cq *queue, int solicited_only) {
  if (solicited_only && profile->no_solicited_arming) return -EOPNOTSUPP;
  LOCKED;
  struct cq *cq = (struct cq *)queue;
  if (cq->arming != ARMED) cq->arming = solicited_only ? SOLICITED : ARMED;
  if (engine_has_work) engine_run(); /* Since the caller may poll no more. */
  return 0;
}
