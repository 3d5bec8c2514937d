/* Event channels, their events, and the life of an id. */
#include "cm.h"

struct cm_event { struct event queued; struct rdma_cm_event rdma; char data[UINT8_MAX]; };

static struct events *events_of(struct rdma_event_channel *channel) { return &((struct cm_channel *)channel)->events; }

struct rdma_event_channel *rdma_create_event_channel(void) {
  BLOCKING_CALL;
  if (!profile) return no_object(ENODEV);
  struct cm_channel *channel = malloc(sizeof *channel);
  channel->rdma.fd = events_open(&channel->events);
  if (channel->rdma.fd < 0) return free(channel), NULL;
  facts.channels++;
  return &channel->rdma;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel) {
  BLOCKING_CALL;
  events_close(events_of(channel));
  facts.channels--;
  free(channel);
}

void id_tell_with(struct id *id, struct id *listener, enum rdma_cm_event_type type, int status,
                  const struct rdma_conn_param *param, int padded) {
  struct id *owner = listener ? listener : id;
  struct cm_event *event = calloc(1, sizeof *event);
  event->queued.source = &owner->source;
  event->rdma = (struct rdma_cm_event){.id = &id->rdma, .listen_id = listener ? &listener->rdma : NULL,
                                       .event = type, .status = status, .param.conn = *param};
  struct rdma_conn_param *told = &event->rdma.param.conn;
  if (param->private_data_len) memcpy(event->data, param->private_data, param->private_data_len);
  if (profile->link != IWARP) told->private_data_len = padded;
  told->private_data = told->private_data_len ? event->data : NULL;
  events_add(events_of(owner->rdma.channel), &event->queued);
}

void id_tell(struct id *id, enum rdma_cm_event_type type, int status) {
  id_tell_with(id, NULL, type, status, &(struct rdma_conn_param){0}, 0);
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **out) {
  LOCKED;
  struct cm_event *event = (struct cm_event *)events_take(events_of(channel));
  if (event) *out = &event->rdma;
  return event ? 0 : -1;
}

int rdma_ack_cm_event(struct rdma_cm_event *told) {
  LOCKED;
  struct cm_event *event = (struct cm_event *)((char *)told - offsetof(struct cm_event, rdma));
  events_acknowledge(event->queued.source, 1);
  explicit_bzero(event, sizeof *event);
  free(event);
  return 0;
}

struct id *id_new(struct rdma_event_channel *channel, void *context) {
  struct id *id = calloc(1, sizeof *id);
  id->rdma = (struct rdma_cm_id){.channel = channel, .context = context, .ps = RDMA_PS_TCP, .qp_type = IBV_QPT_RC};
  facts.ids++;
  return id;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **out, void *context, enum rdma_port_space space) {
  BLOCKING_CALL;
  if (!channel || space != RDMA_PS_TCP) return minus_one(ENOSYS);
  *out = &id_new(channel, context)->rdma;
  return 0;
}

/* Requests that nobody has read go with their listener. */
static void destroy(struct id *id) {
  id_release_port(id);
  id_leave(id);
  for (struct event *event; (event = events_withdraw(events_of(id->rdma.channel), &id->source)); free(event)) {
    struct rdma_cm_event *unread = &((struct cm_event *)event)->rdma;
    if (unread->listen_id) destroy((struct id *)unread->id);
  }
  events_await_acknowledgement(&id->source);
  facts.ids--;
  free(id);
}

int rdma_destroy_id(struct rdma_cm_id *id) {
  BLOCKING_CALL;
  destroy((struct id *)id);
  return 0;
}

int rdma_migrate_id(struct rdma_cm_id *moved, struct rdma_event_channel *channel) {
  BLOCKING_CALL;
  struct id *id = (struct id *)moved;
  for (int left = id->source.queued; left > 0; left--)
    events_add(events_of(channel), events_withdraw(events_of(moved->channel), &id->source));
  moved->channel = channel;
  events_await_acknowledgement(&id->source);
  return 0;
}
