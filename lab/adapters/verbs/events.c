/* Event queues. The descriptor is readable exactly while its queue holds an event. */
#include "adapter.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_cond_t acknowledged = PTHREAD_COND_INITIALIZER;

int events_open(struct events *queue) {
  *queue = (struct events){.fd = eventfd(0, EFD_CLOEXEC)};
  return queue->fd;
}

void events_close(struct events *queue) {
  for (struct event *event; (event = queue->first); free(event)) queue->first = event->next;
  close(queue->fd);
}

void events_add(struct events *queue, struct event *event) {
  event->next = NULL;
  event->source->queued++;
  *(queue->first ? &queue->last->next : &queue->first) = event;
  queue->last = event;
  eventfd_write(queue->fd, 1);
}

void events_raise(struct events *queue, struct source *source, void *object, int type) {
  struct event *event = malloc(sizeof *event);
  *event = (struct event){.source = source, .object = object, .type = type};
  events_add(queue, event);
}

static struct event *unlink_after(struct events *queue, struct event *before) {
  struct event **link = before ? &before->next : &queue->first, *event = *link;
  *link = event->next;
  if (queue->last == event) queue->last = before;
  if (!queue->first) eventfd_read(queue->fd, &(eventfd_t){0});
  event->source->queued--;
  return event;
}

/* Waits, without the lock, unless the descriptor does not block. Gives NULL with errno. */
struct event *events_take(struct events *queue) {
  while (!queue->first) {
    struct pollfd wait = {.fd = queue->fd, .events = POLLIN};
    pthread_mutex_unlock(&adapter_lock);
    int result = fcntl(wait.fd, F_GETFL) & O_NONBLOCK ? minus_one(EAGAIN) : poll(&wait, 1, -1);
    pthread_mutex_lock(&adapter_lock);
    if (result < 0) return NULL;
  }
  struct event *event = unlink_after(queue, NULL);
  event->source->unacknowledged++;
  return event;
}

/* Takes back the first unread event of a source. */
struct event *events_withdraw(struct events *queue, struct source *source) {
  if (!source->queued) return NULL;
  struct event *before = NULL;
  for (struct event *event = queue->first; event->source != source; event = event->next) before = event;
  return unlink_after(queue, before);
}

void events_acknowledge(struct source *source, int count) {
  source->unacknowledged -= count;
  pthread_cond_broadcast(&acknowledged);
}

/* As in the real libraries, this is for ever if an event is acknowledged never, or twice. */
void events_await_acknowledgement(struct source *source) {
  while (source->unacknowledged) pthread_cond_wait(&acknowledged, &adapter_lock);
}

void events_forget(struct events *queue, struct source *source) {
  for (struct event *event; (event = events_withdraw(queue, source));) free(event);
  events_await_acknowledgement(source);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out) {
  LOCKED;
  struct event *event = events_take(async_events(context));
  if (!event) return -1;
  *out = (struct ibv_async_event){.element.qp = event->object, .event_type = event->type};
  if (event->type >= IBV_EVENT_QP_FATAL && event->type <= IBV_EVENT_QP_ACCESS_ERR) qp_notice_error(event->object);
  free(event);
  return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) {
  LOCKED;
  if (event->event_type == IBV_EVENT_CQ_ERR)
    events_acknowledge(&((struct cq *)event->element.cq)->errors, 1);
  else if (event->event_type == IBV_EVENT_SRQ_LIMIT_REACHED)
    events_acknowledge(&((struct srq *)event->element.srq)->source, 1);
  else
    events_acknowledge(&((struct qp *)event->element.qp)->source, 1);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  BLOCKING_CALL;
  struct channel *channel = calloc(1, sizeof *channel);
  channel->ibv = (struct ibv_comp_channel){.context = context, .fd = events_open(&channel->events)};
  if (channel->ibv.fd < 0) return free(channel), NULL;
  facts.channels++;
  return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
  BLOCKING_CALL;
  if (channel->refcnt) return EBUSY;
  events_close(&((struct channel *)channel)->events);
  free(channel);
  facts.channels--;
  return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context) {
  LOCKED;
  struct event *event = events_take(&((struct channel *)channel)->events);
  if (!event) return -1;
  *cq = event->object;
  *cq_context = (*cq)->cq_context;
  free(event);
  return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {
  LOCKED;
  events_acknowledge(&((struct cq *)cq)->notifications, count);
}
