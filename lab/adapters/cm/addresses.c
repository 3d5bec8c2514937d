/* Binding, listening and resolving. Every address of the host leads to the device, and no other does. */
#include "cm.h"

enum { FIRST_EPHEMERAL = 32768, EPHEMERALS = 28232, DEFAULT_TIMEOUT = 17 };
static struct id *ports[1 << 16];

/* Both families have their port in one place. */
static in_port_t *port_of(const struct sockaddr *address) { return &((struct sockaddr_in *)address)->sin_port; }

static struct sockaddr *source_of(struct id *id) { return &id->rdma.route.addr.src_addr; }

static bool is_ip(const struct sockaddr *address) { return address->sa_family == AF_INET || address->sa_family == AF_INET6; }

static void copy(struct sockaddr *to, const struct sockaddr *from) {
  memcpy(to, from, from->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
}

/* core/cma.c: cma_any_addr takes a loopback address for a wildcard. */
static bool is_any(const struct sockaddr *address) {
  if (address->sa_family == AF_INET) {
    uint32_t host = be32toh(((struct sockaddr_in *)address)->sin_addr.s_addr);
    return !host || host >> 24 == IN_LOOPBACKNET;
  }
  const struct in6_addr *host = &((struct sockaddr_in6 *)address)->sin6_addr;
  return IN6_IS_ADDR_UNSPECIFIED(host) || IN6_IS_ADDR_LOOPBACK(host);
}

static bool is_same_host(const struct sockaddr *a, const struct sockaddr *b) {
  if (a->sa_family != b->sa_family) return false;
  if (a->sa_family == AF_INET) return ((struct sockaddr_in *)a)->sin_addr.s_addr == ((struct sockaddr_in *)b)->sin_addr.s_addr;
  return IN6_ARE_ADDR_EQUAL(&((struct sockaddr_in6 *)a)->sin6_addr, &((struct sockaddr_in6 *)b)->sin6_addr);
}

/* The library has a context of its own, which here serves only to name the device. */
void id_attach_device(struct id *id) {
  static struct ibv_context context;
  context.device = adapter_device();
  struct rdma_addr *addresses = &id->rdma.route.addr;
  id->rdma.verbs = &context;
  id->rdma.port_num = 1;
  addresses->addr.ibaddr.sgid = gid_at(gid_index_of(&addresses->src_addr));
  if (is_ip(&addresses->dst_addr)) addresses->addr.ibaddr.dgid = gid_at(gid_index_of(&addresses->dst_addr));
}

/* core/cma.c: cma_check_port. */
static int clash(struct id *id, const struct sockaddr *address, uint16_t port) {
  for (struct id *other = ports[port]; other; other = other->next_on_port) {
    if (other == id || (id->reuses_address && other->reuses_address)) continue;
    if (id->only_ipv6 && other->only_ipv6 && address->sa_family != source_of(other)->sa_family) continue;
    if (is_any(address) || is_any(source_of(other))) return EADDRNOTAVAIL;
    if (is_same_host(address, source_of(other))) return EADDRINUSE;
  }
  return 0;
}

static int bind_to(struct id *id, const struct sockaddr *address) {
  static unsigned next;
  if (id->phase != IDLE) return EINVAL;
  if (!is_ip(address)) return EAFNOSUPPORT;
  if (!is_any(address) && !is_host_address(address)) return EADDRNOTAVAIL;
  uint16_t port = be16toh(*port_of(address));
  for (int tries = 0; !port && tries < EPHEMERALS; tries++)
    if (!ports[FIRST_EPHEMERAL + ++next % EPHEMERALS]) port = FIRST_EPHEMERAL + next % EPHEMERALS;
  int error = port ? clash(id, address, port) : EADDRNOTAVAIL;
  if (error) return error;
  copy(source_of(id), address);
  *port_of(source_of(id)) = htobe16(port);
  id->next_on_port = ports[port];
  ports[port] = id;
  id->holds_port = true;
  id->phase = BOUND;
  if (!is_any(address)) id_attach_device(id);
  return 0;
}

void id_release_port(struct id *id) {
  if (!id->holds_port) return;
  struct id **link = &ports[be16toh(*port_of(source_of(id)))];
  while (*link != id) link = &(*link)->next_on_port;
  *link = id->next_on_port;
}

struct id *listener_for(const struct sockaddr *address) {
  for (struct id *id = ports[be16toh(*port_of(address))]; id; id = id->next_on_port) {
    struct sockaddr *own = source_of(id);
    bool family = own->sa_family == address->sa_family || (own->sa_family == AF_INET6 && !id->only_ipv6);
    if (id->phase == LISTENING && family && (is_any(own) || is_same_host(own, address))) return id;
  }
  return NULL;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address) {
  BLOCKING_CALL;
  int error = bind_to((struct id *)id, address);
  return error ? minus_one(error) : 0;
}

int rdma_listen(struct rdma_cm_id *listener, int backlog) {
  BLOCKING_CALL;
  struct id *id = (struct id *)listener;
  if (id->phase != BOUND) return minus_one(EINVAL);
  id->reuses_address = false;
  int error = clash(id, source_of(id), be16toh(*port_of(source_of(id))));
  if (error) return minus_one(error);
  id->phase = LISTENING;
  return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *resolved, struct sockaddr *source, struct sockaddr *destination, int timeout_ms) {
  BLOCKING_CALL;
  struct id *id = (struct id *)resolved;
  struct sockaddr_storage any = {.ss_family = destination->sa_family};
  int error = id->phase == BOUND ? 0 : bind_to(id, source && source->sa_family ? source : (struct sockaddr *)&any);
  if (!error && source_of(id)->sa_family != destination->sa_family) error = EINVAL;
  if (error) return minus_one(error);
  if (!is_host_address(destination)) return id_tell(id, RDMA_CM_EVENT_ADDR_ERROR, -EHOSTUNREACH), 0;
  copy(&resolved->route.addr.dst_addr, destination);
  if (is_any(source_of(id))) {
    in_port_t port = *port_of(source_of(id));
    copy(source_of(id), destination);
    *port_of(source_of(id)) = port;
  }
  id_attach_device(id);
  id->phase = ADDRESS_RESOLVED;
  id_tell(id, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
  return 0;
}

/* core/cma.c: cma_resolve_iboe_route. An option that is set later does not reach the path. */
int rdma_resolve_route(struct rdma_cm_id *resolved, int timeout_ms) {
  BLOCKING_CALL;
  struct id *id = (struct id *)resolved;
  if (id->phase != ADDRESS_RESOLVED) return minus_one(EINVAL);
  facts.tos = id->path_tos = id->tos;
  id->path_timeout = profile->link == ROCE && id->timeout_set && id->timeout ? id->timeout : DEFAULT_TIMEOUT;
  id->phase = ROUTE_RESOLVED;
  id_tell(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
  return 0;
}
