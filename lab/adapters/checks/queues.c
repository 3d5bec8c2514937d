/* Slots, notifications, overruns, shared queues and the order of teardown. */
#include "checks.h"
#include <pthread.h>
#include <time.h>

static int write_nothing(struct end *end, unsigned flags) { return post(end, IBV_WR_RDMA_WRITE, flags, 0, 0, 0); }

static void unsignalled_sends_hold_their_slots_until_a_later_completion_is_polled(void) {
  struct pair pair = connect_pair(NULL);
  CHECK(!ibv_req_notify_cq(pair.client.cq, 0));
  for (int i = 0; i < 64; i++) CHECK(!write_nothing(&pair.client, i == 62 ? IBV_SEND_SIGNALED : 0));
  CHECK(is_readable(channel->fd, -1));
  CHECK(write_nothing(&pair.client, 0) == ENOMEM);
  CHECK(next_status(&pair.client) == IBV_WC_SUCCESS);
  for (int i = 0; i < 63; i++) CHECK(!write_nothing(&pair.client, 0));
  CHECK(write_nothing(&pair.client, 0) == ENOMEM);
  close_pair(&pair);
  CHECK(!is_readable(channel->fd, 0));
}

static void *destroy_cq(void *cq) { return ibv_destroy_cq(cq) ? NULL : cq; }

static void one_arming_gives_one_event_which_holds_up_a_destroy_until_it_is_acknowledged(void) {
  struct pair pair = connect_pair(NULL);
  struct ibv_cq *cq = ibv_create_cq(context, 7, NULL, channel, 0), *notified;
  struct end flushed = pair.client;
  flushed.cq = cq;
  flushed.qp = ibv_create_qp(flushed.pd, &(struct ibv_qp_init_attr){NULL, cq, cq, NULL, {1, 2, 1, 1}, IBV_QPT_RC});
  struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1};
  CHECK(!ibv_modify_qp(flushed.qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  post_receive(&flushed);
  post_receive(&flushed);
  CHECK(!ibv_req_notify_cq(cq, 0));
  CHECK(!ibv_modify_qp(flushed.qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE));
  CHECK(!ibv_get_cq_event(channel, &notified, &(void *){0}) && notified == cq && !is_readable(channel->fd, 0));
  CHECK(next_status(&flushed) == IBV_WC_WR_FLUSH_ERR);

  CHECK(ibv_destroy_cq(cq) == EBUSY && ibv_dealloc_pd(flushed.pd) == EBUSY && ibv_destroy_comp_channel(channel) == EBUSY);
  CHECK(!ibv_destroy_qp(flushed.qp) && !ibv_poll_cq(cq, 1, &(struct ibv_wc){0}));
  pthread_t thread;
  void *destroyed;
  CHECK(!pthread_create(&thread, NULL, destroy_cq, cq));
  nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  CHECK(pthread_tryjoin_np(thread, NULL) == EBUSY);
  ibv_ack_cq_events(cq, 1);
  CHECK(!pthread_join(thread, &destroyed) && destroyed);
  close_pair(&pair);
}

static void a_full_completion_queue_overruns(void) {
  struct pair pair = connect_pair(NULL);
  for (int i = 0; i <= pair.server.cq->cqe; i++) post_receive(&pair.server);
  CHECK(!ibv_modify_qp(pair.server.qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE));
  expect_event(IBV_EVENT_CQ_ERR);
  close_pair(&pair);
}

static void a_send_without_a_receive_ends_the_connection(void) {
  struct pair pair = connect_pair(NULL);
  post_receive(&pair.client);
  CHECK(!post(&pair.client, IBV_WR_SEND, IBV_SEND_SIGNALED, 1, 0, 0));
  CHECK(next_status(&pair.client) == (profile->link == IWARP ? IBV_WC_SUCCESS : IBV_WC_RNR_RETRY_EXC_ERR));
  CHECK(next_status(&pair.client) == IBV_WC_WR_FLUSH_ERR);
  close_pair(&pair);
}

static void post_shared(struct ibv_srq *srq, struct ibv_mr *mr) {
  struct ibv_recv_wr *bad, wr = {.sg_list = &(struct ibv_sge){(uintptr_t)mr->addr, 8, mr->lkey}, .num_sge = 1};
  CHECK(!ibv_post_srq_recv(srq, &wr, &bad));
}

static void a_shared_queue_has_its_own_domain_and_is_not_flushed(void) {
  static char buffer[8];
  struct ibv_pd *pd = ibv_alloc_pd(context);
  struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE);
  struct ibv_srq *srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {7, 1}});
  struct pair pair = connect_pair(srq);
  post_shared(srq, mr);
  post_shared(srq, pair.server.mr);
  post_shared(srq, mr);
  CHECK(!ibv_modify_srq(srq, &(struct ibv_srq_attr){.srq_limit = 3}, IBV_SRQ_LIMIT));
  CHECK(!post(&pair.client, IBV_WR_SEND, 0, 8, 0, 0) && next_status(&pair.server) == IBV_WC_SUCCESS);
  expect_event(IBV_EVENT_SRQ_LIMIT_REACHED);
  CHECK(!post(&pair.client, IBV_WR_SEND, 0, 8, 0, 0) && next_status(&pair.server) == IBV_WC_LOC_PROT_ERR);
  expect_event(IBV_EVENT_QP_LAST_WQE_REACHED);
  CHECK(next_status(&pair.client) == IBV_WC_REM_OP_ERR && !ibv_poll_cq(pair.server.cq, 1, &(struct ibv_wc){0}));
  CHECK(ibv_destroy_srq(srq) == EBUSY);
  close_pair(&pair);

  pair = connect_pair(srq);
  CHECK(!post(&pair.client, IBV_WR_SEND, 0, 8, 0, 0) && next_status(&pair.server) == IBV_WC_SUCCESS);
  close_pair(&pair);
  CHECK(!ibv_destroy_srq(srq) && !ibv_dereg_mr(mr) && !ibv_dealloc_pd(pd));
}

void check_queues(void) {
  unsignalled_sends_hold_their_slots_until_a_later_completion_is_polled();
  one_arming_gives_one_event_which_holds_up_a_destroy_until_it_is_acknowledged();
  a_full_completion_queue_overruns();
  a_send_without_a_receive_ends_the_connection();
  if (profile->srq) a_shared_queue_has_its_own_domain_and_is_not_flushed();
}
