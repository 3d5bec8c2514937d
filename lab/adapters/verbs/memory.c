/* Protection domains, regions, and the count of locked memory. */
#include "adapter.h"
#include <sys/mman.h>
#include <unistd.h>
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

enum {
  WRITES = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
  ALWAYS_KNOWN = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
};

/* As core/umem.c: ib_umem_get does, counts every page that is touched, each time. Gives -1 with errno. */
long lock_pages(uintptr_t address, size_t length) {
  long page = facts.page_bytes, bytes = (address % page + length + page - 1) / page * page;
  if (facts.lock_limit_bytes >= 0 && facts.locked_bytes + bytes > facts.lock_limit_bytes)
    return minus_one(facts.lock_limit_bytes ? ENOMEM : EPERM);
  facts.locked_bytes += bytes;
  facts.peak_locked_bytes = MAX(facts.peak_locked_bytes, facts.locked_bytes);
  return bytes;
}

void unlock_pages(long bytes) { facts.locked_bytes -= bytes; }

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  BLOCKING_CALL;
  struct pd *pd = calloc(1, sizeof *pd);
  pd->ibv.context = context;
  facts.pds++;
  return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
  BLOCKING_CALL;
  if (((struct pd *)pd)->users) return EBUSY;
  free(pd);
  facts.pds--;
  return 0;
}

/* include/rdma/ib_verbs.h: ib_check_mr_access; hw/mana/mr.c: mana_ib_reg_user_mr. */
static int check_access(unsigned access) {
  unsigned known = ALWAYS_KNOWN | IBV_ACCESS_OPTIONAL_RANGE;
  if (!profile->only_plain_access)
    known |= IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB;
  if (access & IBV_ACCESS_ON_DEMAND) return EOPNOTSUPP;
  bool needs_local = access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
  return access & ~known || (needs_local && !(access & IBV_ACCESS_LOCAL_WRITE)) ? EINVAL : 0;
}

/* Brings the pages in, as pinning does, which fails for those that lack the rights. */
static bool populate(void *address, size_t length, unsigned access) {
  size_t lead = (uintptr_t)address % getpagesize();
  return !madvise((char *)address - lead, lead + length, access & WRITES ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned access) {
  /* core/uverbs_cmd.c: ib_uverbs_reg_mr wants the same offset in a page. */
  int error = !length || ((uintptr_t)address ^ iova) % facts.page_bytes ? EINVAL : check_access(access);
  if (!error && !populate(address, length, access)) error = EFAULT;
  BLOCKING_CALL;
  if (error) return no_object(error);
  long pinned = lock_pages((uintptr_t)address, length);
  if (pinned < 0) return NULL;
  struct mr *mr = calloc(1, sizeof *mr);
  mr->locked = pinned;
  mr->range = (struct range){.pd = pd, .bytes = address, .iova = iova, .length = length, .access = access};
  if (!key_assign(&mr->range)) return unlock_pages(pinned), free(mr), no_object(ENOMEM);
  mr->ibv = (struct ibv_mr){.context = pd->context, .pd = pd, .addr = address, .length = length,
                            .lkey = mr->range.key, .rkey = mr->range.key};
  ((struct pd *)pd)->users++;
  facts.mrs++;
  facts.registrations++;
  facts.relaxed_registrations += !!(access & IBV_ACCESS_RELAXED_ORDERING);
  facts.registered_bytes += length;
  return &mr->ibv;
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, int access) {
  return ibv_reg_mr_iova2(pd, address, length, iova, access);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
  return ibv_reg_mr_iova2(pd, address, length, (uintptr_t)address, access);
}

int ibv_dereg_mr(struct ibv_mr *region) {
  BLOCKING_CALL;
  struct mr *mr = (struct mr *)region;
  if (mr->windows) return EBUSY;
  key_release(&mr->range);
  unlock_pages(mr->locked);
  ((struct pd *)region->pd)->users--;
  facts.mrs--;
  facts.registered_bytes -= region->length;
  free(mr);
  return 0;
}
