/* The stand-in adapter's objects. One lock guards them all; only an empty poll does without it. */
#pragma once
#include "facts.h"
#include "profile.h"
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

enum { LID = 7, MTU_BYTES = 1024, GRH_BYTES = 40, MAX_SGE = 32, MAX_QPS = 1 << 18 };

extern pthread_mutex_t adapter_lock;
static inline void adapter_unlock(int *unused) { pthread_mutex_unlock(&adapter_lock); }

/* Holds the lock until the end of the block. */
#define LOCKED __attribute__((cleanup(adapter_unlock))) int locked = pthread_mutex_lock(&adapter_lock)

/* Starts a call that would enter the kernel. */
#define BLOCKING_CALL LOCKED; note_blocking_call(__func__)

static inline void *no_object(int error) { return errno = error, NULL; }
static inline int minus_one(int error) { return errno = error, -1; }
static inline uint32_t power_of_two(uint32_t n) { return n < 2 ? n : 2u << (31 - __builtin_clz(n - 1)); }

/* events.c: a queue behind a descriptor. An event's source cannot go until it is acknowledged. */
struct source { int queued, unacknowledged; };
struct event { struct event *next; struct source *source; void *object; int type; };
struct events { int fd; struct event *first, *last; };
int events_open(struct events *);
void events_close(struct events *);
void events_add(struct events *, struct event *);
struct event *events_take(struct events *);
struct event *events_withdraw(struct events *, struct source *);
void events_acknowledge(struct source *, int count);
void events_await_acknowledgement(struct source *);
void events_forget(struct events *, struct source *);
void events_raise(struct events *, struct source *, void *object, int type);

struct context { struct events async; struct verbs_context verbs; };
struct channel { struct ibv_comp_channel ibv; struct events events; };
struct pd { struct ibv_pd ibv; int users; };
struct ah { struct ibv_ah ibv; struct ibv_ah_attr way; };
struct ibv_device *adapter_device(void);
struct events *async_events(struct ibv_context *);

/* gids.c */
bool is_host_address(const struct sockaddr *);
int gid_index_of(const struct sockaddr *);
int gid_count(void);
union ibv_gid gid_at(int index);
bool is_valid_way(const struct ibv_ah_attr *);
bool leads_here(const struct ibv_ah_attr *);

/* keys.c, memory.c and windows.c: what a key opens. */
struct range {
  uint32_t key;
  struct ibv_pd *pd;
  char *bytes;
  uint64_t iova, length;
  unsigned access;
  bool window;
  uint32_t only_qp; /* The queue pair that a window of type 2 was bound on. */
};
struct mr { struct ibv_mr ibv; struct range range; int windows; long locked; };
struct mw { struct ibv_mw ibv; struct range range; struct mr *mr; };
struct qp;
bool key_assign(struct range *);
void key_release(struct range *);
struct range *key_find(uint32_t key);
char *key_open(uint32_t key, struct ibv_pd *, uint64_t address, uint64_t length, unsigned access, struct qp *remote);
long lock_pages(uintptr_t address, size_t length);
void unlock_pages(long bytes);
void windows_offer(struct ibv_context_ops *);
bool window_bind(struct qp *, const struct ibv_send_wr *);
bool window_invalidate(struct qp *, uint32_t key);

/* A posted request. Its segments, or its inline bytes, follow it. */
struct send { struct send *next; struct ibv_send_wr wr; uint64_t length; uint32_t serial; struct ibv_ah_attr way; struct ibv_sge sges[]; };
struct sends { struct send *first, *last; };
struct receive { struct receive *next; uint64_t id; int count; struct ibv_sge sges[]; };

/* receives.c. A slot is held from the post until the completion is polled. */
struct receives { struct receive *first, *last; uint32_t waiting, held, depth, max_sge; };
struct srq { struct ibv_srq ibv; struct receives queue; struct source source; uint32_t limit; int users; long locked; };
struct receive *receive_take(struct qp *);
void receives_flush(struct qp *);
void receives_clear(struct receives *);
int post_recv(struct ibv_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **);
int post_srq_recv(struct ibv_srq *, struct ibv_recv_wr *, struct ibv_recv_wr **);

/* cq.c */
struct entry { struct ibv_wc wc; struct qp *qp; uint32_t serial; bool receive; };
struct cq {
  struct ibv_cq ibv;
  struct entry *ring;
  int head, users;
  atomic_int count;
  enum { UNARMED, SOLICITED, ARMED } arming;
  bool overrun;
  struct source notifications, errors;
  long locked;
};
void cq_add(struct ibv_cq *, const struct entry *, bool solicited);
void cq_sweep(struct ibv_cq *, struct qp *);
int poll_cq(struct ibv_cq *, int, struct ibv_wc *);
int req_notify_cq(struct ibv_cq *, int);

/* qp.c and states.c. ibv.state is what the library last knew, and state is the device's. */
struct qp {
  union { struct ibv_qp ibv; struct ibv_qp_ex ex; };
  enum ibv_qp_state state;
  struct ibv_qp_attr attr;
  struct ibv_qp_cap cap;
  bool signal_all, extended, heard;
  struct sends sends, batch;
  int batch_error;
  uint32_t posted, retired;
  struct receives receives;
  struct qp *next, **link; /* In one of the engine's lists. */
  uint64_t due_ns;
  int timeouts, rnr_naks;
  uint32_t ece;
  bool ece_set, ece_pending;
  struct source source;
  long locked;
  void (*on_end)(struct qp *); /* How the connection manager of iWARP hears of an error. */
  void *connection;
};
struct qp *qp_find(uint32_t number);
struct ibv_qp *create_qp_ex(struct ibv_context *, struct ibv_qp_init_attr_ex *);
void qp_raise(struct qp *, enum ibv_event_type);
void qp_fail(struct qp *);
void qp_notice_error(struct qp *);
void qp_empty(struct qp *);

/* sends.c and batches.c */
int send_copy(struct qp *, const struct ibv_send_wr *, struct sends *into);
int sends_submit(struct qp *, struct sends *);
void sends_clear(struct sends *);
void send_complete(struct qp *, enum ibv_wc_status);
int post_send(struct ibv_qp *, struct ibv_send_wr *, struct ibv_send_wr **);
void batches_offer(struct ibv_qp_ex *);

/* engine.c: when requests run. */
extern atomic_bool engine_has_work;
void engine_schedule(struct qp *);
void engine_retry(struct qp *, uint64_t after_ns);
void engine_cancel(struct qp *);
void engine_run(void);
void engine_help(void); /* Without the lock. */

/* requester.c and responder.c: what they do. */
struct spans { int count; uint64_t length; struct { char *bytes; uint64_t length; } at[MAX_SGE + 1]; };
struct answer { enum { ANSWERED, NO_ANSWER, NOT_READY } kind; enum ibv_wc_status status; };
bool spans_open(struct spans *, const struct ibv_sge *, int count, struct ibv_pd *, unsigned access);
void spans_copy(const struct spans *to, const struct spans *from);
bool run_first_send(struct qp *);
struct answer respond(struct qp *, struct qp *sender, struct send *, struct spans *local);

/* datagrams.c */
void routing_header(unsigned char header[GRH_BYTES], const struct ibv_ah_attr *);
