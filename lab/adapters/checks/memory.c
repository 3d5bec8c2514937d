/* Keys, domains, windows and locked pages. */
#include "checks.h"

static bool can_read(struct pair *pair, uint64_t address, uint32_t key) {
  CHECK(!post(&pair->client, IBV_WR_RDMA_READ, IBV_SEND_SIGNALED, 8, address, key));
  return next_status(&pair->client) == IBV_WC_SUCCESS;
}

static void a_region_is_reached_by_its_iova_alone(void) {
  struct pair pair = connect_pair(NULL);
  strcpy(pair.server.bytes + 8, "reached");
  CHECK(!ibv_reg_mr_iova2(pair.server.pd, pair.server.bytes, 16, BYTES + 1, ALL_RIGHTS) && errno == EINVAL);
  struct ibv_mr *mr = ibv_reg_mr_iova2(pair.server.pd, pair.server.bytes, 16, BYTES, ALL_RIGHTS | IBV_ACCESS_RELAXED_ORDERING);
  CHECK(can_read(&pair, BYTES + 8, mr->rkey) && !strcmp(pair.client.bytes, "reached"));
  CHECK(!can_read(&pair, (uintptr_t)pair.server.bytes, mr->rkey));
  CHECK(!ibv_dereg_mr(mr));
  close_pair(&pair);
}

static void a_key_of_another_domain_opens_nothing(void) {
  struct pair pair = connect_pair(NULL);
  CHECK(!can_read(&pair, (uintptr_t)pair.client.bytes, pair.client.mr->rkey));
  close_pair(&pair);
}

static void a_window_opens_its_range_until_it_is_invalidated(void) {
  struct pair pair = connect_pair(NULL);
  uint64_t address = (uintptr_t)pair.server.bytes;
  struct ibv_mr *mr = ibv_reg_mr(pair.server.pd, pair.server.bytes, BYTES, IBV_ACCESS_MW_BIND);
  struct ibv_mw *mw = ibv_alloc_mw(pair.server.pd, IBV_MW_TYPE_2);
  uint32_t key = ibv_inc_rkey(mw->rkey);
  struct ibv_send_wr *bad, wr = {.opcode = IBV_WR_BIND_MW, .send_flags = IBV_SEND_SIGNALED,
                                 .bind_mw = {mw, key, {mr, address, 8, IBV_ACCESS_REMOTE_READ}}};
  CHECK(!ibv_post_send(pair.server.qp, &wr, &bad) && next_status(&pair.server) == IBV_WC_SUCCESS);
  CHECK(can_read(&pair, address, key) && ibv_dereg_mr(mr) == EBUSY);
  wr = (struct ibv_send_wr){.opcode = IBV_WR_LOCAL_INV, .send_flags = IBV_SEND_SIGNALED, .invalidate_rkey = key};
  CHECK(!ibv_post_send(pair.server.qp, &wr, &bad) && next_status(&pair.server) == IBV_WC_SUCCESS);
  CHECK(!can_read(&pair, address, key));
  CHECK(!ibv_dereg_mr(mr) && !ibv_dealloc_mw(mw));
  close_pair(&pair);
}

static void every_page_that_is_touched_counts_each_time(void) {
  static _Alignas(BYTES) char pages[2 * BYTES];
  struct ibv_pd *pd = ibv_alloc_pd(context);
  adapter_set("page_bytes", BYTES);
  adapter_set("lock_limit_bytes", 3 * BYTES);
  struct ibv_mr *across = ibv_reg_mr(pd, pages + BYTES - 1, 2, 0), *within = ibv_reg_mr(pd, pages, 1, 0);
  CHECK(across && within && adapter_fact("locked_bytes") == 3 * BYTES && adapter_fact("registered_bytes") == 3);
  CHECK(!ibv_reg_mr(pd, pages, 1, 0) && errno == ENOMEM);
  CHECK(!ibv_create_cq(context, 1, NULL, NULL, 0) && errno == ENOMEM);
  adapter_set("page_bytes", 4096);
  adapter_set("lock_limit_bytes", -1);
  CHECK(!ibv_reg_mr(pd, "constant", 8, IBV_ACCESS_LOCAL_WRITE) && errno == EFAULT);
  CHECK(!ibv_dereg_mr(across) && !ibv_dereg_mr(within) && !ibv_dealloc_pd(pd));
}

void check_memory(void) {
  a_region_is_reached_by_its_iova_alone();
  a_key_of_another_domain_opens_nothing();
  if (profile->windows == 2) a_window_opens_its_range_until_it_is_invalidated();
  every_page_that_is_touched_counts_each_time();
}
