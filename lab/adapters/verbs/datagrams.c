/* Address handles, and the header in front of a datagram. */
#include "adapter.h"
#include <netinet/in.h>

enum { IPV4_HEADER = 20, UNDEFINED = 0xa5 };

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *way) {
  BLOCKING_CALL;
  if (!profile->ud) return no_object(EOPNOTSUPP);
  if (!is_valid_way(way)) return no_object(EINVAL);
  struct ah *ah = malloc(sizeof *ah);
  *ah = (struct ah){.ibv = {.context = pd->context, .pd = pd}, .way = *way};
  ((struct pd *)pd)->users++;
  facts.ahs++;
  return &ah->ibv;
}

int ibv_destroy_ah(struct ibv_ah *ah) {
  BLOCKING_CALL;
  ((struct pd *)ah->pd)->users--;
  facts.ahs--;
  free(ah);
  return 0;
}

static void write_ipv4_header(unsigned char *ip, const union ibv_gid *source, const union ibv_gid *destination) {
  memcpy(ip, (unsigned char[12]){0x45, [8] = 64, IPPROTO_UDP}, 12);
  memcpy(ip + 12, source->raw + 12, 4);
  memcpy(ip + 16, destination->raw + 12, 4);
  uint32_t sum = 0;
  for (int i = 0; i < IPV4_HEADER; i += 2) sum += ip[i] << 8 | ip[i + 1];
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  ip[10] = ~sum >> 8;
  ip[11] = ~sum;
}

/* RoCE v2 over IPv4 fills only the second half. Without a global route, nothing is filled. */
void routing_header(unsigned char header[GRH_BYTES], const struct ibv_ah_attr *way) {
  memset(header, UNDEFINED, GRH_BYTES);
  if (!way->is_global) return;
  union ibv_gid source = gid_at(way->grh.sgid_index);
  if (profile->link == ROCE && way->grh.sgid_index % 2 && IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&source)) {
    write_ipv4_header(header + GRH_BYTES - IPV4_HEADER, &source, &way->grh.dgid);
  } else {
    struct ibv_grh grh = {.version_tclass_flow = htobe32(6 << 28), .sgid = source, .dgid = way->grh.dgid};
    memcpy(header, &grh, sizeof grh);
  }
}
