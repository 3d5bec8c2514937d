/* An id's options, and the attributes that it gives for its queue pair. */
#include "cm.h"

int rdma_set_option(struct rdma_cm_id *target, int level, int name, void *value, size_t length) {
  BLOCKING_CALL;
  struct id *id = (struct id *)target;
  if (level != RDMA_OPTION_ID || name < 0 || name > RDMA_OPTION_ID_ACK_TIMEOUT) return minus_one(ENOSYS);
  bool is_byte = name == RDMA_OPTION_ID_TOS || name == RDMA_OPTION_ID_ACK_TIMEOUT;
  if (length != (is_byte ? 1 : sizeof(int)) || (!is_byte && id->phase > BOUND)) return minus_one(EINVAL);
  if (name == RDMA_OPTION_ID_TOS) id->tos = *(uint8_t *)value;
  if (name == RDMA_OPTION_ID_ACK_TIMEOUT) id->timeout = *(uint8_t *)value, id->timeout_set = true;
  if (name == RDMA_OPTION_ID_REUSEADDR) id->reuses_address = *(int *)value;
  if (name == RDMA_OPTION_ID_AFONLY) id->only_ipv6 = *(int *)value;
  return 0;
}

int rdma_set_local_ece(struct rdma_cm_id *id, struct ibv_ece *ece) {
  if (!ece || !ece->vendor_id || ece->comp_mask) return minus_one(EINVAL);
  LOCKED;
  ((struct id *)id)->own_ece = *ece;
  return 0;
}

int rdma_get_remote_ece(struct rdma_cm_id *id, struct ibv_ece *ece) {
  LOCKED;
  *ece = ((struct id *)id)->peers_ece;
  return 0;
}

/* core/iwcm.c: iw_cm_init_qp_attr. */
static int for_iwarp(struct id *id, struct ibv_qp_attr *attr, int *mask) {
  bool connecting = id->phase >= REQUEST_SENT;
  attr->qp_access_flags = connecting ? IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ : 0;
  *mask = IBV_QP_PORT | (connecting && attr->qp_state == IBV_QPS_RTS ? 0 : IBV_QP_STATE | IBV_QP_ACCESS_FLAGS);
  return 0;
}

static struct ibv_ah_attr way_of(struct id *id) {
  struct rdma_addr *addresses = &id->rdma.route.addr;
  if (profile->link == INFINIBAND) return (struct ibv_ah_attr){.dlid = LID, .port_num = 1};
  return (struct ibv_ah_attr){
      .is_global = 1,
      .port_num = 1,
      .grh = {.dgid = addresses->addr.ibaddr.dgid, .sgid_index = gid_index_of(&addresses->src_addr),
              .hop_limit = 64, .traffic_class = id->path_tos}};
}

/* core/cma.c: rdma_init_qp_attr; core/cm.c: cm_init_qp_init_attr, _rtr_attr and _rts_attr. */
int rdma_init_qp_attr(struct rdma_cm_id *source, struct ibv_qp_attr *attr, int *mask) {
  BLOCKING_CALL;
  struct id *id = (struct id *)source;
  if (!source->verbs) return minus_one(EINVAL);
  *attr = (struct ibv_qp_attr){.qp_state = attr->qp_state, .port_num = 1};
  if (profile->link == IWARP) return for_iwarp(id, attr, mask);
  if (id->phase > ESTABLISHED) return minus_one(EINVAL);

  if (attr->qp_state == IBV_QPS_INIT || id->phase < REQUEST_SENT) {
    *mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
    if (id->phase >= REQUEST_SENT) attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
    if (id->phase >= REQUEST_SENT && id->own.responder_resources)
      attr->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
  } else if (attr->qp_state == IBV_QPS_RTR && id->phase != REQUEST_SENT) {
    *mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    attr->ah_attr = way_of(id);
    attr->path_mtu = IBV_MTU_1024;
    attr->dest_qp_num = id->peers.qp_num;
    attr->max_dest_rd_atomic = id->own.responder_resources;
    attr->min_rnr_timer = 0; /* The longest wait. */
  } else if (attr->qp_state == IBV_QPS_RTS && id->phase != REQUEST_SENT) {
    *mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT;
    attr->retry_cnt = MIN(7, id->own.retry_count);
    attr->rnr_retry = MIN(7, id->peers.rnr_retry_count);
    attr->max_rd_atomic = id->own.initiator_depth;
    attr->timeout = id->timeout_set ? id->timeout : id->path_timeout;
  } else {
    return minus_one(EINVAL);
  }
  return 0;
}
