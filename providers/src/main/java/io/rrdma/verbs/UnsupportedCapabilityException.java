package io.rrdma.verbs;

/** An operation needs a capability that its device lacks. */
public final class UnsupportedCapabilityException extends RdmaException {
  private static final long serialVersionUID = 1;

  private final Capability capability;

  public UnsupportedCapabilityException(String device, Capability capability) {
    super(
        Reason.UNSUPPORTED,
        "Device "
            + device
            + " lacks "
            + capability
            + ": ask Device.supports first, or use another device");
    this.capability = capability;
  }

  public Capability capability() {
    return capability;
  }
}
