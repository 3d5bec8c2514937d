/* Tells a test what the stand-in has seen. */
#include "adapter.h"
#include <stdio.h>
#include <sys/prctl.h>

struct facts facts;
static char loop_calls[1024];

#define FACT_ROW(name) {#name, &facts.name},
static const struct { const char *name; long *value; } TABLE[] = {FACTS(FACT_ROW)};
enum { ROWS = sizeof TABLE / sizeof *TABLE };

static long *find(const char *name) {
  for (int i = 0; i < ROWS; i++)
    if (!strcmp(name, TABLE[i].name)) return TABLE[i].value;
  fprintf(stderr, "The stand-in adapter knows no fact '%s'\n", name);
  abort();
}

long adapter_fact(const char *name) {
  LOCKED;
  return *find(name);
}

void adapter_set(const char *name, long value) {
  LOCKED;
  *find(name) = value;
}

const char *adapter_loop_calls(void) { return facts.loop_calls ? loop_calls + 1 : ""; }

void note_blocking_call(const char *function) {
  static const char LOOP[] = "rrdma-loop-";
  char thread[16] = "", word[64];
  prctl(PR_GET_NAME, thread);
  if (strncmp(thread, LOOP, strlen(LOOP))) return;
  if (!facts.loop_calls++) strcpy(loop_calls, " ");
  snprintf(word, sizeof word, " %s ", function);
  if (!strstr(loop_calls, word) && strlen(loop_calls) + strlen(word) < sizeof loop_calls)
    strcat(loop_calls, word + 1);
}

static long setting(const char *variable, long unit, long otherwise) {
  const char *text = getenv(variable);
  if (!text || !*text) return otherwise;
  char *end;
  long value = strtol(text, &end, 10);
  if (*end || value < 0) {
    fprintf(stderr, "%s must be a whole number, not '%s'\n", variable, text);
    exit(2);
  }
  return value * unit;
}

__attribute__((constructor)) static void read_settings(void) {
  facts.page_bytes = MAX(4096, setting("RRDMA_ADAPTER_PAGE_KIB", 1024, 4096));
  facts.lock_limit_bytes = setting("RRDMA_ADAPTER_MEMLOCK_KIB", 1024, -1);
  facts.late = setting("RRDMA_ADAPTER_LATE", 1, 0);
}

__attribute__((destructor)) static void report(void) {
  if (!setting("RRDMA_ADAPTER_REPORT", 1, 0)) return;
  for (int i = 0; i < ROWS; i++) fprintf(stderr, "adapter: %s %ld\n", TABLE[i].name, *TABLE[i].value);
  if (facts.loop_calls) fprintf(stderr, "adapter: on a loop: %s\n", adapter_loop_calls());
}
