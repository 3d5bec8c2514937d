/*
 * Stands in for libibverbs, libhns and libmana, for what no software device has. It moves no data:
 * it prints what it is asked, as the real headers lay it out, and gives the kernel's answers.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#undef ibv_query_port

#define SAY(format, ...) dprintf(1, format "\n", ##__VA_ARGS__)
#define NEW(type) ((type *) calloc(1, sizeof(type)))
#define FAIL(code) (errno = (code), NULL)

enum { XRC, HNS, MANA, TERSE, DEVICES };
static struct ibv_device devices[DEVICES] = {
    {.name = "xrc_0"}, {.name = "hns_0"}, {.name = "mana_0"}, {.name = "terse_0", .ibdev_path = "sysfs"}};
static struct ibv_device *listed[DEVICES + 1] = {&devices[XRC], &devices[HNS], &devices[MANA], &devices[TERSE]};

/* terse_0 reports no limits, and refuses without a reason or with an odd one. */
#define ON(kind, context) ((context)->device == &devices[kind])

struct domain { struct ibv_pd pd; struct ibv_parent_domain_init_attr parent; };
struct pair { struct ibv_qp_ex ex; void *memory; };
struct xrc_domain { struct ibv_xrcd xrcd; ino_t inode; };

static ino_t shared_inode;
static int shared_references;
static uint32_t next_number = 0x100;

static int release(void *object) { free(object); return 0; }

/* Queue pairs */

static void wr_start(struct ibv_qp_ex *qp) { SAY("wr_start"); }
static int wr_complete(struct ibv_qp_ex *qp) { SAY("wr_complete"); return 0; }
static void wr_set_xrc_srqn(struct ibv_qp_ex *qp, uint32_t srqn) { SAY("wr_set_xrc_srqn %#x", srqn); }

static void wr_atomic_cmp_swp(struct ibv_qp_ex *qp, uint32_t key, uint64_t at, uint64_t old, uint64_t new) {
  SAY("wr_atomic_cmp_swp id=%" PRIu64 " key=%u at=%" PRIu64 " %" PRIu64 "->%" PRIu64, qp->wr_id, key, at, old, new);
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t key, uint64_t at, uint32_t length) {
  SAY("wr_set_sge key=%u at=%" PRIu64 " length=%u", key, at, length);
}

static struct ibv_qp *new_pair(struct ibv_context *context, enum ibv_qp_type type, uint32_t number) {
  struct ibv_qp_ex *qp = &NEW(struct pair)->ex;
  *qp = (struct ibv_qp_ex){.qp_base = {.context = context, .qp_type = type, .qp_num = number},
                           .wr_start = wr_start, .wr_complete = wr_complete, .wr_set_sge = wr_set_sge,
                           .wr_set_xrc_srqn = wr_set_xrc_srqn, .wr_atomic_cmp_swp = wr_atomic_cmp_swp};
  return &qp->qp_base;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
  if (ON(TERSE, pd->context) && attr->cap.max_inline_data > 96) return NULL;
  if (ON(TERSE, pd->context) && attr->cap.max_send_wr > 100) return FAIL(attr->cap.max_send_wr == 101 ? E2BIG : EIO);
  struct ibv_parent_domain_init_attr *parent = &((struct domain *) pd)->parent;
  void *memory = parent->pd ? parent->alloc(pd, parent->pd_context, 256, 64, 0x100000002) : IBV_ALLOCATOR_USE_DEFAULT;
  if (!memory) return FAIL(ENOMEM);
  /* A depth of 13 is where this provider's own allocation fails. */
  if (memory == IBV_ALLOCATOR_USE_DEFAULT && attr->cap.max_send_wr == 13) return FAIL(ENOMEM);
  SAY("create_qp type=%d memory=%s", attr->qp_type, memory == IBV_ALLOCATOR_USE_DEFAULT ? "own" : "lent");
  struct ibv_qp *qp = new_pair(pd->context, attr->qp_type, next_number++);
  qp->pd = pd;
  if (memory != IBV_ALLOCATOR_USE_DEFAULT) ((struct pair *) qp)->memory = memset(memory, 0x5a, 256);
  return qp;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
  void *memory = ((struct pair *) qp)->memory;
  if (memory) {
    struct ibv_parent_domain_init_attr *parent = &((struct domain *) qp->pd)->parent;
    parent->free(qp->pd, parent->pd_context, memory, 0x100000002);
  }
  return release(qp);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr) {
  SAY("create_qp_ex type=%d mask=%#x pd=%d xrcd=%d recv_cq=%d receives=%u ops=%#" PRIx64, attr->qp_type,
      attr->comp_mask, !!attr->pd, !!attr->xrcd, !!attr->recv_cq, attr->cap.max_recv_wr, attr->send_ops_flags);
  return new_pair(context, attr->qp_type, next_number++);
}

static struct ibv_qp *open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr) {
  SAY("open_qp type=%d mask=%#x xrcd=%d", attr->qp_type, attr->comp_mask, !!attr->xrcd);
  return attr->qp_num < next_number ? new_pair(context, attr->qp_type, attr->qp_num) : FAIL(EINVAL);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
  enum {
    PATH = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
    SERVING = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
    TIMED = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT,
    RETRYING = IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
  };
  bool receiver = qp->qp_type == IBV_QPT_XRC_RECV;
  if (attr->qp_state == IBV_QPS_RTR && mask != (qp->qp_type == IBV_QPT_XRC_SEND ? PATH : PATH | SERVING)) return EINVAL;
  if (attr->qp_state == IBV_QPS_RTS && mask != (receiver ? TIMED : TIMED | RETRYING)) return EINVAL;
  /* What the scenes ask for. */
  if (attr->qp_state == IBV_QPS_INIT && attr->pkey_index != 3) return EINVAL;
  const struct ibv_global_route *route = &attr->ah_attr.grh;
  if (attr->qp_state == IBV_QPS_RTR && (route->traffic_class != 106 || route->flow_label != 0xabcde)) return EINVAL;
  qp->state = attr->qp_state;
  return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
  if (ON(MANA, qp->context)) return EOPNOTSUPP;
  attr->qp_state = qp->state;
  return 0;
}

/* Refuses the request with id 13 as siw would, with a negative number. */
static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  for (; wr; wr = wr->next) {
    if (wr->wr_id == 13) return *bad = wr, -ENOMEM;
    SAY("post_send id=%" PRIu64 " srqn=%#x", wr->wr_id, wr->qp_type.xrc.remote_srqn);
  }
  return 0;
}

/* XRC */

static struct ibv_xrcd *open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr) {
  struct stat file = {};
  if (attr->comp_mask != (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS)) return FAIL(EINVAL);
  if (attr->fd != -1) {
    if (fstat(attr->fd, &file)) return NULL;
    bool exists = shared_references && shared_inode == file.st_ino;
    if (!exists && !(attr->oflags & O_CREAT)) return FAIL(EAGAIN);
    if (exists && (attr->oflags & O_EXCL)) return FAIL(EINVAL);
    shared_inode = file.st_ino;
    shared_references++;
  }
  struct xrc_domain *domain = NEW(struct xrc_domain);
  *domain = (struct xrc_domain){{context}, file.st_ino};
  return &domain->xrcd;
}

static int close_xrcd(struct ibv_xrcd *xrcd) {
  shared_references -= ((struct xrc_domain *) xrcd)->inode != 0;
  return release(xrcd);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr) {
  SAY("create_srq_ex type=%d mask=%#x pd=%d xrcd=%d cq=%d", attr->srq_type, attr->comp_mask, !!attr->pd,
      !!attr->xrcd, attr->cq->cqe);
  attr->attr.max_wr += 1;
  return NEW(struct ibv_srq);
}

static int get_srq_num(struct ibv_srq *srq, uint32_t *number) { return *number = 0xabc, 0; }
int ibv_destroy_srq(struct ibv_srq *srq) { return release(srq); }

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
  SAY("post_srq_recv id=%" PRIu64 " length=%u", wr->wr_id, wr->sg_list->length);
  return 0;
}

/* Domains, completion queues and devices */

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  struct ibv_pd *pd = &NEW(struct domain)->pd;
  pd->context = context;
  return pd;
}

static struct ibv_pd *alloc_parent_domain(struct ibv_context *context, struct ibv_parent_domain_init_attr *attr) {
  if (context->device != &devices[XRC]) return FAIL(EOPNOTSUPP);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  ((struct domain *) pd)->parent = *attr;
  return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { return release(pd); }

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *own, struct ibv_comp_channel *channel,
                             int vector) {
  struct ibv_cq *cq = NEW(struct ibv_cq);
  cq->cqe = ON(TERSE, context) ? 0 : entries;
  if (entries == 33) SAY("vector %d", vector);
  return cq;
}

int ibv_destroy_cq(struct ibv_cq *cq) { return release(cq); }

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct ibv_comp_channel *channel = NEW(struct ibv_comp_channel);
  channel->fd = eventfd(0, 0);
  return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return close(channel->fd), release(channel); }

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **own) { return errno = EAGAIN, -1; }
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

struct ibv_device **ibv_get_device_list(int *count) { return listed; }
void ibv_free_device_list(struct ibv_device **list) {}
__be64 ibv_get_device_guid(struct ibv_device *device) { return 7; }
int ibv_get_device_index(struct ibv_device *device) { return device - devices; }

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  struct verbs_context *table = NEW(struct verbs_context);
  *table = (struct verbs_context){
      .sz = sizeof *table, .open_xrcd = open_xrcd, .close_xrcd = close_xrcd, .create_srq_ex = create_srq_ex,
      .get_srq_num = get_srq_num, .create_qp_ex = create_qp_ex, .open_qp = open_qp,
      .alloc_parent_domain = alloc_parent_domain,
      .context = {.device = device, .async_fd = eventfd(0, 0), .num_comp_vectors = 3,
                  .abi_compat = __VERBS_ABI_IS_EXTENDED,
                  .ops = {.post_send = post_send, .post_srq_recv = post_srq_recv}}};
  return &table->context;
}

int ibv_close_device(struct ibv_context *context) { return close(context->async_fd), release(verbs_get_ctx(context)); }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
  if (ON(TERSE, context)) return *attr = (struct ibv_device_attr){}, 0;
  *attr = (struct ibv_device_attr){
      .max_qp_wr = 64, .max_sge = 2, .max_cqe = 64, .max_qp_rd_atom = 4, .max_qp_init_rd_atom = 4,
      .phys_port_cnt = 1, .atomic_cap = IBV_ATOMIC_HCA, .vendor_id = context->device == &devices[MANA] ? 0x1414 : 1,
      .device_cap_flags = context->device == &devices[XRC] ? IBV_DEVICE_XRC : 0};
  return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
  struct ibv_port_attr *known = (struct ibv_port_attr *) attr;
  known->gid_tbl_len = 4;
  known->link_layer = ON(TERSE, context) ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND;
  return 0;
}

/* The only way before rdma-core 32. Entries 1 and 2 are holes. */
int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
  *gid = (union ibv_gid){.raw = {[0] = ON(TERSE, context) ? 0 : 0xfe, [15] = index == 1 ? 0 : index + 1}};
  return index == 2 ? (errno = EINVAL, -1) : 0;
}

/* libhns */

struct pool_settings { uint64_t flags, given; uint32_t prime_pairs, unit; uint64_t max, min; };
struct pair_settings { uint64_t given; uint32_t flags; };

bool hnsdv_is_supported(struct ibv_device *device) { return device == &devices[HNS]; }

struct ibv_context *hnsdv_open_device(struct ibv_device *device, struct pool_settings *pool) {
  SAY("hnsdv_open_device flags=%" PRIu64 " unit=%ld max=%ld min=%ld", pool->flags, pool->given & 2 ? pool->unit : -1L,
      pool->given & 4 ? (long) pool->max : -1L, pool->given & 8 ? (long) pool->min : -1L);
  return ibv_open_device(device);
}

struct ibv_qp *hnsdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr, struct pair_settings *own) {
  SAY("hnsdv_create_qp type=%d pd=%d given=%" PRIu64 " flags=%u", attr->qp_type, !!attr->pd, own->given, own->flags);
  return new_pair(context, attr->qp_type, next_number++);
}

/* libmana */

struct mana_objects { struct { void *in, *out; } qp, cq, rwq; struct { struct ibv_pd *in; uint32_t *out; } pd; };

struct ibv_pd *manadv_alloc_pd(struct ibv_context *context, uint32_t flags) {
  if (context->device != &devices[MANA]) abort();
  struct ibv_pd *pd = ibv_alloc_pd(context);
  pd->handle = flags == 1 ? 0xbeef : 0x10000;
  return pd;
}

int manadv_init_obj(struct mana_objects *objects, uint64_t kinds) {
  if (kinds != 1 << 3) return EINVAL;
  *objects->pd.out = objects->pd.in->handle;
  return 0;
}
