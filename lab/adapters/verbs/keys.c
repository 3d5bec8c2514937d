/* The device's table of keys. A key is an index and a low byte, and both must match. */
#include "adapter.h"

enum { INDEXES = 1 << 20, FIRST_INDEX = 16, SIZE_CLASSES = 64 };
static struct range *table[INDEXES];
static uint32_t lowest_free = FIRST_INDEX;

/* Under LAST_FREED a freed key keeps its index, and waits in the stack of its size. */
static struct cached { struct cached *next; uint32_t key; } *stacks[SIZE_CLASSES];
static struct range in_a_stack;

static struct cached **stack_for(const struct range *range) {
  uint64_t pages = (range->length + facts.page_bytes - 1) / facts.page_bytes;
  return &stacks[64 - __builtin_clzll(MAX(pages, 4) - 1)];
}

static bool is_cached(const struct range *range) { return profile->keys == LAST_FREED && !range->window; }

static uint32_t new_key(void) {
  static uint8_t variant;
  while (lowest_free < INDEXES && table[lowest_free]) lowest_free++;
  if (lowest_free == INDEXES) return 0;
  if (profile->keys != RANDOM_KEY) return lowest_free << 8 | (profile->keys == LAST_FREED ? ++variant : 0);
  uint32_t key;
  do key = random() % (INDEXES << 8);
  while (key >> 8 < FIRST_INDEX || table[key >> 8]);
  return key;
}

bool key_assign(struct range *range) {
  struct cached *cached = is_cached(range) ? *stack_for(range) : NULL;
  range->key = cached ? cached->key : new_key();
  if (cached) *stack_for(range) = cached->next;
  free(cached);
  if (range->key) table[range->key >> 8] = range;
  return range->key;
}

void key_release(struct range *range) {
  uint32_t index = range->key >> 8;
  if (is_cached(range)) {
    struct cached *cached = malloc(sizeof *cached);
    *cached = (struct cached){*stack_for(range), range->key};
    *stack_for(range) = cached;
    table[index] = &in_a_stack;
  } else {
    table[index] = NULL;
    lowest_free = MIN(lowest_free, index);
  }
}

struct range *key_find(uint32_t key) {
  struct range *range = key >> 8 < INDEXES ? table[key >> 8] : NULL;
  return range && range->key == key ? range : NULL;
}

/* Where the bytes are, or NULL. `remote` is the queue pair that a peer's request came in on. */
char *key_open(uint32_t key, struct ibv_pd *pd, uint64_t address, uint64_t length, unsigned access, struct qp *remote) {
  struct range *range = key_find(key);
  if (!range || !range->bytes || range->pd != pd || (range->access & access) != access) return NULL;
  if (range->window && (!remote || (range->only_qp && range->only_qp != remote->ibv.qp_num))) return NULL;
  uint64_t offset = address - range->iova;
  return offset <= range->length && length <= range->length - offset ? range->bytes + offset : NULL;
}
