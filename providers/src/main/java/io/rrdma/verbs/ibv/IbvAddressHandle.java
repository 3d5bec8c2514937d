package io.rrdma.verbs.ibv;

import io.rrdma.verbs.AddressHandle;
import io.rrdma.verbs.AddressVector;
import io.rrdma.verbs.ffi.Gate;
import io.rrdma.verbs.ffi.Handle;
import io.rrdma.verbs.ffi.Result;
import io.rrdma.verbs.ibv.QueueLayouts.AhAttr;
import java.lang.foreign.Arena;
import java.util.List;

/**
 * An {@code ibv_ah}. Providers follow its pointer while they post. Any queue pair may be doing so,
 * so closing first hides the pointer, and then waits for the posts that are under way.
 */
final class IbvAddressHandle implements AddressHandle {
  final IbvDevice device;
  private final AddressVector destination;
  private final Handle handle;
  private volatile long address;

  IbvAddressHandle(IbvProtectionDomain domain, AddressVector destination) {
    this.device = domain.device;
    this.destination = destination;
    try (Arena arena = Arena.ofConfined()) {
      long raw = AhAttr.STRUCT.allocate(arena);
      Transitions.encode(destination, device, raw);
      handle =
          Handle.create(
              "address handle",
              List.of(domain.handle),
              () ->
                  address =
                      Verbs.call("ibv_create_ah", domain.handle.address(), raw)
                          .pointer("create an address handle for " + destination),
              this::destroy);
    }
  }

  @Override
  public AddressVector destination() {
    return destination;
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Good while the caller is in a datagram queue pair's send gate. 0 once closed. */
  long address() {
    return address;
  }

  private Result destroy(long raw) {
    address = 0;
    device.datagramGates.forEach(Gate::awaitLeaving);
    return Verbs.call("ibv_destroy_ah", raw);
  }
}
