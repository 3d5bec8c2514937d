/* The one device, which has one port, and its contexts. */
#include "adapter.h"
#include <limits.h>
#include <stdio.h>
#undef ibv_query_port

pthread_mutex_t adapter_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct ibv_device device;

static struct context *context_of(struct ibv_context *context) {
  return (struct context *)((char *)context - offsetof(struct context, verbs.context));
}

struct events *async_events(struct ibv_context *context) { return &context_of(context)->async; }

struct ibv_device *adapter_device(void) {
  if (!device.name[0]) {
    device.node_type = profile->link == IWARP ? IBV_NODE_RNIC : IBV_NODE_CA;
    device.transport_type = profile->link == IWARP ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    snprintf(device.name, sizeof device.name, "%s", profile->device);
    snprintf(device.dev_name, sizeof device.dev_name, "uverbs0");
    snprintf(device.ibdev_path, sizeof device.ibdev_path, "%s", getenv("RRDMA_ADAPTER_SYSFS") ?: "");
  }
  return &device;
}

struct ibv_device **ibv_get_device_list(int *count) {
  LOCKED;
  struct ibv_device **list = calloc(2, sizeof *list);
  list[0] = profile ? adapter_device() : NULL;
  if (count) *count = profile != NULL;
  return list;
}

void ibv_free_device_list(struct ibv_device **list) { free(list); }
const char *ibv_get_device_name(struct ibv_device *listed) { return listed->name; }
int ibv_get_device_index(struct ibv_device *listed) { return 0; }
__be64 ibv_get_device_guid(struct ibv_device *listed) { return htobe64(0x020000fffe000001); }

struct ibv_context *ibv_open_device(struct ibv_device *listed) {
  BLOCKING_CALL;
  struct context *context = calloc(1, sizeof *context);
  if (events_open(&context->async) < 0) return free(context), NULL;
  context->verbs.sz = sizeof context->verbs;
  context->verbs.create_qp_ex = create_qp_ex;
  context->verbs.context = (struct ibv_context){
      .device = listed,
      .ops = {.poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send,
              .post_recv = post_recv, .post_srq_recv = post_srq_recv},
      .cmd_fd = -1,
      .async_fd = context->async.fd,
      .num_comp_vectors = 4,
      .abi_compat = __VERBS_ABI_IS_EXTENDED};
  windows_offer(&context->verbs.context.ops);
  facts.contexts++;
  return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *context) {
  BLOCKING_CALL;
  events_close(async_events(context));
  free(context_of(context));
  facts.contexts--;
  return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
  BLOCKING_CALL;
  *attr = (struct ibv_device_attr){
      .fw_ver = "stand-in",
      .node_guid = ibv_get_device_guid(context->device),
      .max_mr_size = UINT64_MAX,
      .page_size_cap = ~(uint64_t)4095,
      .vendor_id = profile->vendor,
      .vendor_part_id = profile->part,
      .max_qp = MAX_QPS,
      .max_qp_wr = profile->max_qp_wr,
      .device_cap_flags = (profile->link == IWARP ? 0 : IBV_DEVICE_RC_RNR_NAK_GEN),
      .max_sge = profile->max_sge,
      .max_sge_rd = profile->max_sge,
      .max_cq = MAX_QPS,
      .max_cqe = profile->max_cqe,
      .max_mr = 1 << 20,
      .max_pd = MAX_QPS,
      .max_qp_rd_atom = profile->max_reads,
      .max_qp_init_rd_atom = profile->max_reads,
      .atomic_cap = profile->atomics ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
      .max_mw = profile->windows ? 1 << 20 : 0,
      .max_ah = profile->reports_ah ? INT_MAX : 0,
      .max_srq = profile->srq ? MAX_QPS : 0,
      .max_srq_wr = profile->srq ? profile->max_qp_wr - 1 : 0,
      .max_srq_sge = profile->srq ? profile->max_sge : 0,
      .max_pkeys = 1,
      .phys_port_cnt = 1};
  attr->device_cap_flags |= profile->window_flags;
  return 0;
}

/* The exported entry fills only the fields of the struct's first release. */
int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *out) {
  BLOCKING_CALL;
  if (port != 1) return EINVAL;
  bool infiniband = profile->link == INFINIBAND;
  struct ibv_port_attr attr = {
      .state = IBV_PORT_ACTIVE,
      .max_mtu = IBV_MTU_4096,
      .active_mtu = IBV_MTU_1024,
      .gid_tbl_len = profile->link == IWARP ? 1 : gid_count() + 4,
      .max_msg_sz = profile->max_msg_sz,
      .pkey_tbl_len = 1,
      .lid = infiniband ? LID : profile->link == IWARP, /* hw/irdma/verbs.c: irdma_query_port. */
      .sm_lid = infiniband,
      .phys_state = 5,
      .link_layer = infiniband ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET,
      .flags = profile->link == ROCE ? IBV_QPF_GRH_REQUIRED : 0};
  memcpy(out, &attr, offsetof(struct ibv_port_attr, port_cap_flags2));
  return 0;
}
