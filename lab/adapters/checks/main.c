/* Runs the checks, and makes the connections that they use. */
#include "checks.h"
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <unistd.h>

struct ibv_context *context;
struct ibv_comp_channel *channel;
static struct rdma_event_channel *events;
static struct rdma_cm_id *listener;

static struct rdma_cm_id *await(enum rdma_cm_event_type type) {
  struct rdma_cm_event *event;
  CHECK(!rdma_get_cm_event(events, &event) && event->event == type);
  struct rdma_cm_id *id = event->id;
  rdma_ack_cm_event(event);
  return id;
}

static void move(struct end *end, enum ibv_qp_state first, enum ibv_qp_state last) {
  for (enum ibv_qp_state state = first; state <= last; state++) {
    struct ibv_qp_attr attr = {.qp_state = state};
    int mask;
    CHECK(!rdma_init_qp_attr(end->id, &attr, &mask) && !ibv_modify_qp(end->qp, &attr, mask));
  }
}

static struct rdma_conn_param equip(struct end *end, struct ibv_srq *srq) {
  end->pd = ibv_alloc_pd(context);
  end->cq = ibv_create_cq(context, 255, NULL, channel, 0);
  end->bytes = memset(aligned_alloc(BYTES, BYTES), 0, BYTES);
  end->mr = ibv_reg_mr(end->pd, end->bytes, BYTES, ALL_RIGHTS);
  end->qp = ibv_create_qp(end->pd, &(struct ibv_qp_init_attr){NULL, end->cq, end->cq, srq, {64, 512, 1, 1, 32}, IBV_QPT_RC});
  CHECK(end->mr && end->qp);
  move(end, IBV_QPS_INIT, IBV_QPS_INIT);
  return (struct rdma_conn_param){.responder_resources = 1, .initiator_depth = 1, .qp_num = end->qp->qp_num};
}

struct pair connect_pair(struct ibv_srq *srq) {
  struct pair pair;
  CHECK(!rdma_create_id(events, &pair.client.id, NULL, RDMA_PS_TCP));
  CHECK(!rdma_resolve_addr(pair.client.id, NULL, rdma_get_local_addr(listener), 1000));
  CHECK(!rdma_resolve_route(await(RDMA_CM_EVENT_ADDR_RESOLVED), 1000));
  struct rdma_conn_param param = equip(&pair.client, NULL);
  CHECK(!rdma_connect(await(RDMA_CM_EVENT_ROUTE_RESOLVED), &param));
  pair.server.id = await(RDMA_CM_EVENT_CONNECT_REQUEST);
  param = equip(&pair.server, srq);
  move(&pair.server, IBV_QPS_INIT, IBV_QPS_RTS);
  CHECK(!rdma_accept(pair.server.id, &param));
  await(profile->link == IWARP ? RDMA_CM_EVENT_ESTABLISHED : RDMA_CM_EVENT_CONNECT_RESPONSE);
  if (profile->link != IWARP) {
    move(&pair.client, IBV_QPS_INIT, IBV_QPS_RTS);
    CHECK(!rdma_establish(pair.client.id));
  }
  await(RDMA_CM_EVENT_ESTABLISHED);
  return pair;
}

static void close_end(struct end *end) {
  CHECK(!rdma_destroy_id(end->id) && !ibv_destroy_qp(end->qp) && !ibv_destroy_cq(end->cq));
  CHECK(!ibv_dereg_mr(end->mr) && !ibv_dealloc_pd(end->pd));
  free(end->bytes);
}

void close_pair(struct pair *pair) {
  close_end(&pair->client);
  close_end(&pair->server);
}

int post(struct end *end, enum ibv_wr_opcode opcode, unsigned flags, uint32_t length, uint64_t address, uint32_t key) {
  struct ibv_sge sge = {(uintptr_t)end->bytes, length, end->mr->lkey};
  struct ibv_send_wr *bad, wr = {.sg_list = &sge, .num_sge = 1, .opcode = opcode, .send_flags = flags, .wr.rdma = {address, key}};
  return ibv_post_send(end->qp, &wr, &bad);
}

void post_receive(struct end *end) {
  struct ibv_sge sge = {(uintptr_t)end->bytes, BYTES, end->mr->lkey};
  struct ibv_recv_wr *bad, wr = {.sg_list = &sge, .num_sge = 1};
  CHECK(!ibv_post_recv(end->qp, &wr, &bad));
}

enum ibv_wc_status next_status(struct end *end) {
  struct ibv_wc wc;
  while (!ibv_poll_cq(end->cq, 1, &wc)) {}
  return wc.status;
}

bool is_readable(int fd, int wait_ms) { return poll(&(struct pollfd){fd, POLLIN}, 1, wait_ms) == 1; }

void expect_event(enum ibv_event_type type) {
  struct ibv_async_event event;
  CHECK(!ibv_get_async_event(context, &event) && event.event_type == type);
  ibv_ack_async_event(&event);
}

int main(void) {
  alarm(60); /* Every wait above is without end. */
  struct ibv_device **devices = ibv_get_device_list(NULL);
  context = ibv_open_device(devices[0]);
  ibv_free_device_list(devices);
  channel = ibv_create_comp_channel(context);
  events = rdma_create_event_channel();
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htobe32(INADDR_LOOPBACK)}};
  CHECK(!rdma_create_id(events, &listener, NULL, RDMA_PS_TCP));
  CHECK(!rdma_bind_addr(listener, (struct sockaddr *)&address) && !rdma_listen(listener, 1));

  check_queues();
  check_memory();
  check_habits();

  CHECK(!adapter_fact("pds") && !adapter_fact("cqs") && !adapter_fact("locked_bytes") && adapter_fact("ids") == 1);
  printf("%s: the stand-in's own checks passed\n", profile->name);
}
