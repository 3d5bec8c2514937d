/* The ibv_wr_* calls. They gather requests, which are queued together or not at all. */
#include "adapter.h"

/* The request that has its builder, and waits for its data. */
static __thread struct ibv_send_wr building;

static void build(struct ibv_qp_ex *qp, struct ibv_send_wr wr) {
  building = wr;
  building.wr_id = qp->wr_id;
  building.send_flags = qp->wr_flags & ~IBV_SEND_INLINE;
}

static void set_sge_list(struct ibv_qp_ex *pair, size_t count, const struct ibv_sge *list) {
  struct qp *qp = (struct qp *)pair;
  building.sg_list = (struct ibv_sge *)list;
  building.num_sge = count;
  if (!qp->batch_error) qp->batch_error = send_copy(qp, &building, &qp->batch);
}

static void set_sge(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, uint32_t length) {
  set_sge_list(qp, 1, &(struct ibv_sge){address, length, key});
}

static void set_inline_data(struct ibv_qp_ex *qp, void *address, size_t length) {
  building.send_flags |= IBV_SEND_INLINE;
  set_sge(qp, 0, (uintptr_t)address, length);
}

static void set_ud_addr(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t number, uint32_t qkey) {
  building.wr.ud.ah = ah;
  building.wr.ud.remote_qpn = number;
  building.wr.ud.remote_qkey = qkey;
}

static void plain_send(struct ibv_qp_ex *qp) { build(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND}); }

static void send_imm(struct ibv_qp_ex *qp, __be32 immediate) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND_WITH_IMM, .imm_data = immediate});
}

static void rdma_read(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_READ, .wr.rdma = {address, key}});
}

static void rdma_write(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .wr.rdma = {address, key}});
}

static void rdma_write_imm(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, __be32 immediate) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE_WITH_IMM, .imm_data = immediate, .wr.rdma = {address, key}});
}

static void compare_and_swap(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, uint64_t expected, uint64_t value) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_CMP_AND_SWP, .wr.atomic = {address, expected, value, key}});
}

static void fetch_and_add(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, uint64_t addend) {
  build(qp, (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .wr.atomic = {address, addend, 0, key}});
}

static void start(struct ibv_qp_ex *qp) { ((struct qp *)qp)->batch_error = 0; }

static void abandon(struct ibv_qp_ex *qp) { sends_clear(&((struct qp *)qp)->batch); }

static int complete(struct ibv_qp_ex *pair) {
  struct qp *qp = (struct qp *)pair;
  if (qp->batch_error) return abandon(pair), qp->batch_error;
  LOCKED;
  facts.doorbells++;
  return sends_submit(qp, &qp->batch);
}

void batches_offer(struct ibv_qp_ex *qp) {
  qp->wr_send = plain_send;
  qp->wr_send_imm = send_imm;
  qp->wr_rdma_read = rdma_read;
  qp->wr_rdma_write = rdma_write;
  qp->wr_rdma_write_imm = rdma_write_imm;
  qp->wr_atomic_cmp_swp = compare_and_swap;
  qp->wr_atomic_fetch_add = fetch_and_add;
  qp->wr_set_ud_addr = set_ud_addr;
  qp->wr_set_inline_data = set_inline_data;
  qp->wr_set_sge = set_sge;
  qp->wr_set_sge_list = set_sge_list;
  qp->wr_start = start;
  qp->wr_complete = complete;
  qp->wr_abort = abandon;
}
