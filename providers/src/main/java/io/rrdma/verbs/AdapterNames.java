package io.rrdma.verbs;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The product names of common adapters. */
public final class AdapterNames {
  private AdapterNames() {}

  /**
   * The name that goes with a PCI vendor and device id. Mellanox's adapters report the vendor as
   * 0x02c9 in {@link DeviceAttributes#vendorId}, which is understood too.
   */
  public static Optional<String> of(int vendor, int device) {
    return Optional.ofNullable(
        switch (vendor) {
          case 0x15b3, 0x02c9 -> mellanox(device);
          case 0x19e5 -> device >= 0xa222 && device <= 0xa226 ? "HiSilicon HNS RoCE" : null;
          case 0x1d0f -> device >= 0xefa0 && device <= 0xefa3 ? "Elastic Fabric Adapter" : null;
          case 0x1414 -> device == 0x00ba ? "Microsoft Azure Network Adapter" : null;
          case 0x8086 -> intel(device);
          default -> null;
        });
  }

  private static @Nullable String mellanox(int device) {
    return switch (device) {
      case 0x6340, 0x634a, 0x6354, 0x6732, 0x673c, 0x6746 -> "ConnectX";
      case 0x6368, 0x6372, 0x6750, 0x675a, 0x6764, 0x676e -> "ConnectX EN";
      case 0x1003 -> "ConnectX-3";
      case 0x1004 -> "ConnectX-3 virtual function";
      case 0x1007 -> "ConnectX-3 Pro";
      case 0x1011 -> "Connect-IB";
      case 0x1013 -> "ConnectX-4";
      case 0x1015 -> "ConnectX-4 Lx";
      case 0x1017 -> "ConnectX-5";
      case 0x1019 -> "ConnectX-5 Ex";
      case 0x101b -> "ConnectX-6";
      case 0x1012, 0x1014, 0x1016, 0x1018, 0x101a, 0x101c ->
          mellanox(device - 1) + " virtual function";
      case 0x101d -> "ConnectX-6 Dx";
      case 0x101e -> "ConnectX virtual function";
      case 0x101f -> "ConnectX-6 Lx";
      case 0x1021 -> "ConnectX-7";
      case 0x1023 -> "ConnectX-8";
      case 0xa2d2 -> "BlueField";
      case 0xa2d6 -> "BlueField-2";
      case 0xa2dc -> "BlueField-3";
      default -> null;
    };
  }

  private static @Nullable String intel(int device) {
    return switch (device) {
      case 0x1591, 0x1592, 0x1593, 0x1599, 0x159a, 0x159b -> "Intel Ethernet E810";
      case 0x37d0, 0x37d1, 0x37d2, 0x37d3 -> "Intel Ethernet X722";
      default -> null;
    };
  }
}
