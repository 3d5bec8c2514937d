/*
 * Decides when requests run: as any completion queue is next polled or armed, or else on a thread
 * that looks every TICK_NS while there is traffic. With the setting `late`, only that thread runs them.
 * An idle queue pair is in no list, and costs nothing.
 */
#include "adapter.h"
#include <signal.h>
#include <time.h>

enum { TICK_NS = 500000, TICKS_BEFORE_SLEEP = 20 };

struct list { struct qp *first, **end; };
static struct list ready = {.end = &ready.first}, waiting = {.end = &waiting.first};
atomic_bool engine_has_work;

static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static enum { NOT_STARTED, TICKING, ASLEEP } thread_state;
static int idle_ticks;

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static void add(struct list *list, struct qp *qp) {
  qp->next = NULL;
  qp->link = list->end;
  *list->end = qp;
  list->end = &qp->next;
}

void engine_cancel(struct qp *qp) {
  if (!qp->link) return;
  *qp->link = qp->next;
  if (qp->next) qp->next->link = qp->link;
  else (qp->due_ns ? &waiting : &ready)->end = qp->link;
  qp->link = NULL;
  qp->due_ns = 0;
}

void engine_run(void) {
  for (struct qp *qp; (qp = ready.first);) {
    engine_cancel(qp);
    while (qp->sends.first && run_first_send(qp)) {}
    if (qp->state == IBV_QPS_ERR) receives_flush(qp);
  }
  atomic_store_explicit(&engine_has_work, false, memory_order_relaxed);
}

static void wake_those_due(void) {
  uint64_t now = now_ns();
  for (struct qp *qp = waiting.first, *next; qp; qp = next) {
    next = qp->next;
    if (qp->due_ns <= now) engine_cancel(qp), add(&ready, qp);
  }
}

static void *tick(void *unused) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_setname_np(pthread_self(), "adapter");
  for (;;) {
    {
      LOCKED;
      wake_those_due();
      engine_run();
      if (!waiting.first && ++idle_ticks > TICKS_BEFORE_SLEEP) thread_state = ASLEEP;
      while (thread_state == ASLEEP) pthread_cond_wait(&woken, &adapter_lock);
    }
    nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
  }
  return NULL;
}

/* A queue pair that waits to retry goes on waiting. */
void engine_schedule(struct qp *qp) {
  if (qp->link) return;
  add(&ready, qp);
  idle_ticks = 0;
  atomic_store_explicit(&engine_has_work, !facts.late, memory_order_relaxed);
  if (thread_state == NOT_STARTED && pthread_create(&(pthread_t){0}, NULL, tick, NULL)) abort();
  if (thread_state == ASLEEP) pthread_cond_signal(&woken);
  thread_state = TICKING;
}

void engine_retry(struct qp *qp, uint64_t after_ns) {
  engine_cancel(qp);
  qp->due_ns = now_ns() + after_ns;
  add(&waiting, qp);
}

void engine_help(void) {
  if (pthread_mutex_trylock(&adapter_lock)) return;
  engine_run();
  pthread_mutex_unlock(&adapter_lock);
}
