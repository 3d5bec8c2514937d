/*
 * The port's addresses. The device stands behind every interface of the host. On RoCE each IP
 * address has a GID of version 1 and then one of version 2; on other links no GID is an IP address.
 */
#include "adapter.h"
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

enum { MAX_ADDRESSES = 64 };
static struct { union ibv_gid gid; unsigned interface; } addresses[MAX_ADDRESSES];
static int address_count;

static union ibv_gid gid_of(const struct sockaddr *address) {
  union ibv_gid gid = {.raw = {[10] = 0xff, 0xff}};
  if (address->sa_family == AF_INET6)
    memcpy(gid.raw, &((struct sockaddr_in6 *)address)->sin6_addr, 16);
  else
    memcpy(gid.raw + 12, &((struct sockaddr_in *)address)->sin_addr, 4);
  return gid;
}

__attribute__((constructor)) static void read_addresses(void) {
  struct ifaddrs *all;
  if (getifaddrs(&all)) return;
  for (struct ifaddrs *one = all; one && address_count < MAX_ADDRESSES; one = one->ifa_next) {
    if (!one->ifa_addr || (one->ifa_addr->sa_family != AF_INET && one->ifa_addr->sa_family != AF_INET6)) continue;
    addresses[address_count].gid = gid_of(one->ifa_addr);
    addresses[address_count++].interface = if_nametoindex(one->ifa_name);
  }
  freeifaddrs(all);
}

static int position_of(union ibv_gid gid) {
  for (int i = 0; i < address_count; i++)
    if (!memcmp(&gid, &addresses[i].gid, sizeof gid)) return i;
  return -1;
}

bool is_host_address(const struct sockaddr *address) { return position_of(gid_of(address)) >= 0; }

int gid_index_of(const struct sockaddr *address) {
  return profile->link == ROCE ? 2 * position_of(gid_of(address)) + 1 : 0;
}

int gid_count(void) { return profile->link == ROCE ? 2 * address_count : 1; }

union ibv_gid gid_at(int index) {
  if (index >= gid_count()) return (union ibv_gid){0};
  if (profile->link == ROCE) return addresses[index / 2].gid;
  if (profile->link == IWARP) return (union ibv_gid){.raw = {2, 0, 0, 0, 0, 1}}; /* Its MAC address. */
  return (union ibv_gid){.global = {htobe64(0xfe80ull << 48), ibv_get_device_guid(NULL)}};
}

/* core/verbs.c: rdma_check_ah_attr. */
bool is_valid_way(const struct ibv_ah_attr *way) {
  return way->port_num == 1 && (way->is_global ? way->grh.sgid_index < gid_count() : profile->link != ROCE);
}

/* An InfiniBand switch forwards by the LID alone. */
bool leads_here(const struct ibv_ah_attr *way) {
  if (profile->link != INFINIBAND) return profile->link == IWARP || position_of(way->grh.dgid) >= 0;
  union ibv_gid own = gid_at(0);
  return way->dlid == LID && (!way->is_global || !memcmp(&way->grh.dgid, &own, sizeof own));
}

static bool is_in_table(uint32_t port, uint32_t index) {
  return port == 1 && index < (profile->link == IWARP ? 1u : gid_count() + 4u);
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
  BLOCKING_CALL;
  if (!is_in_table(port, index)) return minus_one(EINVAL);
  *gid = gid_at(index);
  return 0;
}

#ifndef BEFORE_RELEASE_32
int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry,
                      uint32_t flags, size_t size) {
  BLOCKING_CALL;
  if (flags || size < sizeof *entry || !is_in_table(port, index)) return EINVAL;
  if ((int)index >= gid_count()) return ENODATA;
  *entry = (struct ibv_gid_entry){.gid = gid_at(index), .gid_index = index, .port_num = port};
  if (profile->link == ROCE) {
    entry->gid_type = index % 2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1;
    entry->ndev_ifindex = addresses[index / 2].interface;
  }
  return 0;
}
#endif
