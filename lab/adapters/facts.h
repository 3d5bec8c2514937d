/* What the stand-in has seen, and the settings of its host. docs/adapters.md explains them. */
#pragma once

#define FACTS(X)                                                                                   \
  X(contexts) X(channels) X(pds) X(mrs) X(mws) X(cqs) X(qps) X(srqs) X(ahs) X(ids)                 \
  X(registered_bytes) X(locked_bytes) X(peak_locked_bytes)                                         \
  X(registrations) X(relaxed_registrations) X(window_binds)                                        \
  X(doorbells) X(sends) X(inline_sends) X(send_completions) X(receive_completions)                 \
  X(notifications) X(rnr_naks) X(overruns) X(loop_calls) X(ece_connections)                        \
  X(tos) X(traffic_class) X(service_level) X(ack_timeout) X(min_rnr_timer)                         \
  X(page_bytes) X(lock_limit_bytes) X(late)

#define FACT_FIELD(name) long name;
extern struct facts { FACTS(FACT_FIELD) } facts;

void note_blocking_call(const char *function);

/* For tests. An unknown name ends the process. */
long adapter_fact(const char *name);
void adapter_set(const char *name, long value);

/* The functions that loop threads have called since loop_calls was last 0, each named once. */
const char *adapter_loop_calls(void);
