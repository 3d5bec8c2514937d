/* The habits that the profiles are there for. Each is expected by the adapter's name, not by its table. */
#include "checks.h"
#include <sys/prctl.h>

static bool is(const char *name) { return !strncmp(profile->name, name, strlen(name)); }

static void what_256_inline_bytes_get(struct end *end) {
  struct ibv_qp_init_attr init = {NULL, end->cq, end->cq, NULL, {1, 1, 1, 1, 256}, IBV_QPT_RC};
  errno = EXDEV;
  struct ibv_qp *qp = ibv_create_qp(end->pd, &init);
  if (is("bnxt_re")) CHECK(!qp && errno == EXDEV);
  else if (is("irdma")) CHECK(!qp && errno == EINVAL);
  else CHECK(qp && init.cap.max_inline_data == (is("hns") ? 32 : 256) && !ibv_destroy_qp(qp));
}

static void whether_a_freed_key_comes_back(struct end *end) {
  struct ibv_mr *mr = ibv_reg_mr(end->pd, end->bytes, 64, ALL_RIGHTS);
  uint32_t key = mr->rkey;
  CHECK(!ibv_dereg_mr(mr));
  mr = ibv_reg_mr(end->pd, end->bytes + 64, 64, ALL_RIGHTS);
  CHECK((mr->rkey == key) == !is("irdma") && !ibv_dereg_mr(mr));
}

static void what_can_be_queried(struct end *end) {
  struct ibv_port_attr port;
  CHECK(!ibv_query_port(context, 1, &port) && !port.max_msg_sz == is("mana"));
  CHECK((port.link_layer == IBV_LINK_LAYER_INFINIBAND) == is("mlx5-ib"));
  int error = ibv_query_qp(end->qp, &(struct ibv_qp_attr){0}, IBV_QP_STATE, &(struct ibv_qp_init_attr){0});
  CHECK(error == (is("mana") ? EOPNOTSUPP : 0));
  CHECK(ibv_query_ece(end->qp, &(struct ibv_ece){0}) == (is("mlx5") ? 0 : EOPNOTSUPP));
}

static void a_blocking_call_on_a_loop_is_noted(struct end *end) {
  CHECK(!adapter_fact("loop_calls"));
  prctl(PR_SET_NAME, "rrdma-loop-0");
  CHECK(!ibv_dealloc_pd(ibv_alloc_pd(context)) && !ibv_poll_cq(end->cq, 1, &(struct ibv_wc){0}));
  prctl(PR_SET_NAME, "checks");
  CHECK(!strcmp(adapter_loop_calls(), "ibv_alloc_pd ibv_dealloc_pd "));
}

/* Inline bytes need no key, unless the flag is ignored. */
static void whether_inline_is_honoured(struct pair *pair) {
  struct end keyless = pair->client;
  keyless.mr = &(struct ibv_mr){0};
  post_receive(&pair->server);
  CHECK(!post(&keyless, IBV_WR_SEND, IBV_SEND_INLINE | IBV_SEND_SIGNALED, 8, 0, 0));
  CHECK(next_status(&keyless) == (is("mana") ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS));
}

static void whether_a_failed_queue_pair_takes_posts(struct end *end) {
  CHECK(!ibv_modify_qp(end->qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE));
  CHECK(post(end, IBV_WR_SEND, 0, 8, 0, 0) == (is("mana") ? EINVAL : 0));
  if (!is("mana")) CHECK(next_status(end) == IBV_WC_WR_FLUSH_ERR);
}

void check_habits(void) {
  struct pair pair = connect_pair(NULL);
  what_256_inline_bytes_get(&pair.client);
  whether_a_freed_key_comes_back(&pair.client);
  what_can_be_queried(&pair.client);
  a_blocking_call_on_a_loop_is_noted(&pair.client);
  whether_inline_is_honoured(&pair);
  whether_a_failed_queue_pair_takes_posts(&pair.client);
  close_pair(&pair);
}
