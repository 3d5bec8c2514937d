package io.rrdma.cli.topo;

import java.util.regex.Pattern;

/** What a PCI function is, by its modalias. The first match wins. */
enum Kind {
  GRACE_ROOT("v000010DEd000022B[128].*"),
  VERA_ROOT("v000010DEd00002F9[56].*"),
  NIC("v000015B3d0000102[135].*"),
  DMA("v000015B3d00002100.*"),
  BLUEFIELD_SWITCH("v000015B3d0000197B.*"),
  CONNECTX_SWITCH("v000015B3d0000197[C9].*"),
  NVME(".*bc01sc08i02.*"),
  GPU("v000010DE.*bc03.*"),
  BRIDGE(".*bc06sc04i00.*"),
  /** Host and ISA bridges and the processor's own peripherals, which a dump leaves out. */
  CHIPSET(".*bc(06sc0[01]|08sc07|08sc80|11sc01|13sc00)i00.*"),
  OTHER(".*");

  private final String pattern;

  Kind(String pattern) {
    this.pattern = "pci:" + pattern;
  }

  static Kind of(String modalias) {
    for (Kind kind : values()) {
      if (Pattern.matches(kind.pattern, modalias.strip())) {
        return kind;
      }
    }
    return OTHER;
  }

  boolean hasVpd() {
    return this == NIC || this == DMA;
  }
}
