/* Memory windows, of type 1 and of type 2B. */
#include "adapter.h"

static struct mw *window_of(struct range *range) {
  return range && range->window ? (struct mw *)((char *)range - offsetof(struct mw, range)) : NULL;
}

static void unbind(struct mw *mw) {
  if (mw->mr) mw->mr->windows--;
  mw->mr = NULL;
  mw->range.bytes = NULL;
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) {
  BLOCKING_CALL;
  if (type < IBV_MW_TYPE_1 || (int)type > profile->windows) return no_object(EOPNOTSUPP);
  struct mw *mw = calloc(1, sizeof *mw);
  mw->range = (struct range){.pd = pd, .window = true};
  if (!key_assign(&mw->range)) return free(mw), no_object(ENOMEM);
  mw->ibv = (struct ibv_mw){.context = pd->context, .pd = pd, .rkey = mw->range.key, .type = type};
  ((struct pd *)pd)->users++;
  facts.mws++;
  return &mw->ibv;
}

static int dealloc_mw(struct ibv_mw *window) {
  BLOCKING_CALL;
  struct mw *mw = (struct mw *)window;
  unbind(mw);
  key_release(&mw->range);
  ((struct pd *)window->pd)->users--;
  facts.mws--;
  free(mw);
  return 0;
}

static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind) {
  struct ibv_send_wr *bad, wr = {.wr_id = bind->wr_id, .opcode = IBV_WR_BIND_MW, .send_flags = bind->send_flags,
                                 .bind_mw = {mw, ibv_inc_rkey(mw->rkey), bind->bind_info}};
  int error = post_send(qp, &wr, &bad);
  if (!error) mw->rkey = wr.bind_mw.rkey;
  return error;
}

/* A provider without windows has these too: libibverbs/dummy_ops.c fills every slot. */
void windows_offer(struct ibv_context_ops *ops) {
  ops->alloc_mw = alloc_mw;
  ops->dealloc_mw = dealloc_mw;
  ops->bind_mw = bind_mw;
}

/* The window or the region may have gone since the post, so the request holds the region's key. */
bool window_bind(struct qp *qp, const struct ibv_send_wr *wr) {
  const struct ibv_mw_bind_info *info = &wr->bind_mw.bind_info;
  struct mw *mw = NULL;
  for (uint32_t low = 0; low < 256 && !mw; low++) mw = window_of(key_find((wr->bind_mw.rkey & ~0xffu) | low));
  if (!mw || &mw->ibv != wr->bind_mw.mw || mw->ibv.pd != qp->ibv.pd) return false;
  bool second_type = mw->ibv.type == IBV_MW_TYPE_2;
  if (second_type && (mw->mr || !info->length)) return false;
  unbind(mw);
  mw->range.key = wr->bind_mw.rkey;
  if (!info->length) return true;

  unsigned writes = info->mw_access_flags & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
  unsigned needed = IBV_ACCESS_MW_BIND | (writes ? IBV_ACCESS_LOCAL_WRITE : 0);
  mw->range.bytes = key_open(wr->invalidate_rkey, qp->ibv.pd, info->addr, info->length, needed, NULL);
  if (!mw->range.bytes) return false;
  mw->mr = (struct mr *)((char *)key_find(wr->invalidate_rkey) - offsetof(struct mr, range));
  mw->mr->windows++;
  mw->range.iova = info->mw_access_flags & IBV_ACCESS_ZERO_BASED ? 0 : info->addr;
  mw->range.length = info->length;
  mw->range.access = info->mw_access_flags;
  mw->range.only_qp = second_type ? qp->ibv.qp_num : 0;
  facts.window_binds++;
  return true;
}

bool window_invalidate(struct qp *qp, uint32_t key) {
  struct mw *mw = window_of(key_find(key));
  if (!mw || mw->ibv.type != IBV_MW_TYPE_2 || mw->ibv.pd != qp->ibv.pd) return false;
  if (mw->mr && mw->range.only_qp != qp->ibv.qp_num) return false;
  unbind(mw);
  return true;
}
