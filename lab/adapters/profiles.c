/*
 * One table for each adapter. "providers/" is in rdma-core 57 unless a release is named, and "hw/"
 * and "core/" are under drivers/infiniband in Linux 6.12. "Assumed" marks what only the firmware
 * knows: a limit is then a modest one, and a habit the least convenient one.
 */
#include "profile.h"
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

/* core/cm.c: cm_match_req, and rdma_reject of librdmacm/cma.c. */
#define IB_REJECTIONS .no_listener_status = 8, .rejected_status = 28

#define MLX5                                                                                       \
  .device = "mlx5_0", .vendor = 0x02c9, .part = 4125, IB_REJECTIONS,                               \
  .max_qp_wr = 32768, .max_sge = 30, .max_cqe = 4194303, .max_reads = 16, /* Assumed. */           \
  .max_msg_sz = 1u << 30,     /* Assumed; hw/mlx5/main.c: mlx5_query_port_roce. */                 \
  .max_inline = 828,          /* Assumed; providers/mlx5/verbs.c: mlx5_calc_sq_size refuses. */    \
  .rounds_up = true,          /* providers/mlx5/verbs.c: mlx5_calc_sq_size, create_cq. */          \
  .keys = LAST_FREED,         /* hw/mlx5/mr.c: push_mkey_locked, pop_mkey_locked. */               \
  .uc = true, .ud = true,     /* providers/mlx5/verbs.c: sq_overhead. */                           \
  .reports_ah = true,         /* hw/mlx5/main.c: mlx5_ib_query_device. */                          \
  .window_flags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B, /* The same. */           \
  .atomics = true,            /* hw/mlx5/main.c: get_atomic_caps. */                               \
  .srq = true, .windows = 2, .ece = true, /* providers/mlx5/mlx5.c: mlx5_ctx_common_ops. */        \
  .batches = true,            /* providers/mlx5/qp.c: mlx5_qp_fill_wr_pfns. */                     \
  .full_inline_errno = ENOMEM, /* providers/mlx5/qp.c: set_data_inl_seg. */                        \
  .many_sge_errno = ENOMEM    /* providers/mlx5/qp.c: _mlx5_post_send. */

static const struct profile PROFILES[] = {
    {.name = "mlx5", .link = ROCE, MLX5},
    {.name = "mlx5-ib", .link = INFINIBAND, MLX5},
    {
        .name = "bnxt_re", .device = "bnxt_re0", .link = ROCE, .vendor = 0x14e4, .part = 0x1750,
        IB_REJECTIONS,
        .max_qp_wr = 65407, .max_sge = 6, .max_cqe = 1048575, .max_reads = 126, /* Assumed. */
        .max_msg_sz = 1u << 30,         /* hw/bnxt_re/ib_verbs.c: bnxt_re_query_port. */
        .max_inline = 96,               /* providers/bnxt_re/verbs.c: bnxt_re_check_qp_limits. */
        .create_qp_leaves_errno = true, /* The same file: __bnxt_re_create_qp. */
        .keys = LOWEST_FREE,            /* Assumed; hw/bnxt_re/qplib_sp.c: bnxt_qplib_reg_mr. */
        .ud = true,                     /* hw/bnxt_re/ib_verbs.c: __from_ib_qp_type has no UC. */
        .reports_ah = true, .atomics = true, /* The same file: bnxt_re_query_device. */
        .window_flags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B, /* The same. */
        .srq = true,     /* providers/bnxt_re/main.c: bnxt_re_cntx_ops has no alloc_mw, no ECE. */
        .batches = true, /* providers/bnxt_re/verbs.c: bnxt_re_set_qp_ex_ops. */
        .full_inline_errno = ENOMEM, .many_sge_errno = ENOMEM, /* There: bnxt_re_post_send. */
    },
    {
        .name = "irdma", .device = "irdma0", .link = IWARP, .vendor = 0x8086, .part = 0x1592,
        .no_listener_status = -ECONNRESET, /* hw/irdma/cm.c: irdma_event_connect_error. */
        .rejected_status = -ECONNREFUSED,  /* hw/irdma/cm.c: irdma_cm_event_handler. */
        .max_qp_wr = 4063, .max_sge = 13,  /* hw/irdma/ctrl.c: irdma_sc_dev_init. */
        .max_msg_sz = 2147483647,          /* The same. */
        .max_inline = 101,                 /* The same; irdma_ucreate_qp refuses more. */
        .max_cqe = 1048574,                /* hw/irdma/verbs.c: irdma_query_device. */
        .reports_ah = true,                /* The same, which reports no atomics and no SRQ. */
        .window_flags = IBV_DEVICE_MEM_WINDOW, /* The same. */
        .max_reads = 127,                  /* hw/irdma/icrdma_hw.c: icrdma_init_hw. */
        .keys = RANDOM_KEY,                /* hw/irdma/verbs.c: irdma_create_stag. */
        .windows = 1,                      /* providers/irdma/uverbs.c: irdma_ualloc_mw. */
        .full_inline_errno = EINVAL,       /* providers/irdma/uk.c: irdma_uk_inline_send. */
        .many_sge_errno = EINVAL,          /* providers/irdma/uk.c: irdma_uk_send. */
    },
    {
        .name = "mana", .device = "mana_0", .link = ROCE, IB_REJECTIONS,
        .max_qp_wr = 16384, .max_sge = 6, .max_reads = 16, /* Assumed. */
        .max_cqe = 16384,   /* hw/mana/main.c: mana_ib_query_device gives max_qp_wr. */
        .reports_ah = true, /* The same, which reports no vendor, no atomics and no SRQ. */
        .max_msg_sz = 0,    /* hw/mana/main.c: mana_ib_query_port leaves it out. */
        .keys = LOWEST_FREE, /* Assumed; hw/mana/mr.c: mana_ib_gd_create_mr. */
        .only_plain_access = true, /* hw/mana/mr.c: mana_ib_reg_user_mr. */
        .no_query_qp = true, /* providers/mana/mana.c: mana_ctx_ops, also no create_ah. */
        .inline_habit = INLINE_IGNORED, /* providers/mana/wr.c: mana_ib_rc_post_send_request. */
        .refuses_posts_in_error = true, /* There: mana_ib_rc_post_send, mana_ib_rc_post_recv. */
        .no_solicited_arming = true,    /* providers/mana/cq.c: mana_arm_cq. */
        .many_sge_errno = EINVAL,       /* Assumed. */
    },
    {
        .name = "hns", .device = "hns_0", .link = ROCE, .vendor = 0x19e5, .part = 0xa228,
        IB_REJECTIONS,
        .max_qp_wr = 32768, .max_sge = 32, .max_cqe = 4194304, .max_reads = 128, /* Assumed. */
        .max_msg_sz = 1u << 31, /* hw/hns/hns_roce_main.c: hns_roce_query_port. */
        .max_inline = 32,       /* Assumed; hw/hns/hns_roce_hw_v2.h holds 32 in a request. */
        .inline_habit = INLINE_CUT, /* providers/hns/hns_roce_u_verbs.c: get_max_inline_data. */
        .rounds_up = true, .min_qp_wr = 64, /* There: verify_qp_create_cap. */
        .ud = true, .batches = true,        /* There: check_qp_create_mask has no UC. */
        .keys = LOWEST_FREE,                /* hw/hns/hns_roce_mr.c: alloc_mr_key. */
        .reports_ah = true, .atomics = true, .srq = true, /* hns_roce_main.c: hns_roce_query_device. */
        .windows = 0, /* providers/hns/hns_roce_u.c: hns_common_ops has none since release 59. */
        .full_inline_errno = EINVAL, /* providers/hns/hns_roce_u_hw_v2.c: set_rc_inl. */
        .many_sge_errno = EINVAL,    /* There: hns_roce_u_v2_post_send. */
    },
};

const struct profile *profile;

__attribute__((constructor)) static void choose_profile(void) {
  const char *name = getenv("RRDMA_ADAPTER");
  for (size_t i = 0; name && i < sizeof PROFILES / sizeof *PROFILES; i++)
    if (!strcmp(name, PROFILES[i].name)) profile = &PROFILES[i];
}
