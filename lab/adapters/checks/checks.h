/* Checks that the stand-in is as strict as it claims, in what the Java API guards and cannot try. */
#pragma once
#include "facts.h"
#include "profile.h"
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  do { if (!(condition)) printf("%s: %s:%d: not so: %s\n", profile->name, __FILE__, __LINE__, #condition), exit(1); } while (0)

enum { BYTES = 1 << 16, ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct end { struct rdma_cm_id *id; struct ibv_pd *pd; struct ibv_cq *cq; struct ibv_qp *qp; struct ibv_mr *mr; char *bytes; };
struct pair { struct end client, server; };
extern struct ibv_context *context;
extern struct ibv_comp_channel *channel;

/* A connection with no RNR retries. `srq` is the server's, or NULL. */
struct pair connect_pair(struct ibv_srq *srq);
void close_pair(struct pair *);
int post(struct end *, enum ibv_wr_opcode, unsigned flags, uint32_t length, uint64_t address, uint32_t key);
void post_receive(struct end *);
enum ibv_wc_status next_status(struct end *);
bool is_readable(int fd, int wait_ms);
void expect_event(enum ibv_event_type);

void check_queues(void);
void check_memory(void);
void check_habits(void);
