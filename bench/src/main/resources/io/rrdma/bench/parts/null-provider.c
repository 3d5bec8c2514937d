/* Stands in for libibverbs with one device and one queue pair, whose sends complete at once. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { DEPTH = 16, SIZE = 64 };

static struct ibv_device device = {.name = "null_0"};
static struct ibv_device *devices[] = {&device, NULL};
static struct ibv_context context;
static struct ibv_comp_channel channel;
static struct ibv_pd domain = {.context = &context};
static struct ibv_mr region = {.lkey = 1};
static struct ibv_cq queue = {.context = &context, .cqe = 2 * DEPTH};
static struct ibv_qp pair = {.context = &context, .qp_num = 1};

static uint64_t ids[DEPTH];
static unsigned posted, polled;

/* noipa: a real provider is another library, so no caller can inline it. */
__attribute__((noipa)) static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  for (; wr; wr = wr->next) {
    if (posted - polled == DEPTH || wr->sg_list->lkey != region.lkey) return *bad = wr, EINVAL;
    ids[posted++ % DEPTH] = wr->wr_id;
  }
  return 0;
}

__attribute__((noipa)) static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc) {
  int count = 0;
  for (; count < most && polled != posted; count++) {
    wc[count] = (struct ibv_wc){.wr_id = ids[polled++ % DEPTH], .opcode = IBV_WC_SEND, .qp_num = pair.qp_num};
  }
  return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited) { return 0; }

/* What a C program does for one send. Returns the sum of the completions' ids. */
uint64_t post_and_poll(int rounds) {
  static char message[SIZE];
  uint64_t sum = 0;
  for (int id = 0; id < rounds; id++) {
    struct ibv_sge segment = {(uintptr_t) message, SIZE, region.lkey};
    struct ibv_send_wr *bad, wr = {
        .wr_id = id, .sg_list = &segment, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
    struct ibv_wc wc;
    if (ibv_post_send(&pair, &wr, &bad) || ibv_poll_cq(&queue, 1, &wc) != 1 || wc.status) abort();
    sum += wc.wr_id;
  }
  return sum;
}

struct ibv_device **ibv_get_device_list(int *count) { return devices; }
void ibv_free_device_list(struct ibv_device **list) {}
__be64 ibv_get_device_guid(struct ibv_device *listed) { return 1; }

struct ibv_context *ibv_open_device(struct ibv_device *listed) {
  context = (struct ibv_context){.device = listed, .async_fd = eventfd(0, 0),
                                 .ops = {.post_send = post_send, .poll_cq = poll_cq, .req_notify_cq = req_notify_cq}};
  return &context;
}

int ibv_close_device(struct ibv_context *opened) { return close(opened->async_fd); }

int ibv_query_device(struct ibv_context *opened, struct ibv_device_attr *attr) {
  *attr = (struct ibv_device_attr){.max_qp_wr = DEPTH, .max_sge = 1, .max_cqe = 2 * DEPTH, .max_qp_rd_atom = 1,
                                   .max_qp_init_rd_atom = 1, .phys_port_cnt = 1};
  return 0;
}

int ibv_query_port(struct ibv_context *opened, uint8_t port, struct _compat_ibv_port_attr *attr) { return 0; }

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *opened) {
  channel.fd = eventfd(0, 0);
  return &channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *made) { return close(made->fd); }
int ibv_get_cq_event(struct ibv_comp_channel *from, struct ibv_cq **cq, void **own) { return -1; }
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
struct ibv_pd *ibv_alloc_pd(struct ibv_context *opened) { return &domain; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return 0; }
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) { return &region; }
int ibv_dereg_mr(struct ibv_mr *mr) { return 0; }

struct ibv_cq *ibv_create_cq(struct ibv_context *opened, int entries, void *own, struct ibv_comp_channel *to, int vector) {
  return &queue;
}

int ibv_destroy_cq(struct ibv_cq *cq) { return 0; }
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
  pair.state = IBV_QPS_RESET;
  return &pair;
}
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) { return qp->state = attr->qp_state, 0; }

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
  return attr->qp_state = qp->state, 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) { return 0; }
