package io.rrdma.verbs.ffi;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.report.ErrorLog;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/**
 * The lifetime of one object of a C library. The object is freed once, never during a call on it,
 * and never before the objects that were made from it. Any thread may call.
 *
 * <p>A thread that holds a handle's monitor may take its parents', and never its children's.
 */
public final class Handle {
  private static final ErrorLog ERRORS = new ErrorLog(Handle.class);

  private final String name;
  private final LongFunction<Result> destructor;
  private final List<Handle> parents = new ArrayList<>();
  private final Set<Handle> children = new LinkedHashSet<>();
  private final List<Gate> gates = new ArrayList<>(2);
  private long address;
  private boolean closing;

  private Handle(String name, LongFunction<Result> destructor) {
    this.name = name;
    this.destructor = destructor;
  }

  /**
   * Makes an object. Its parents stay open from before the constructor runs.
   *
   * @param name what messages call it, such as "queue pair"
   * @param destructor a function that returns 0 on success
   */
  public static Handle create(
      String name,
      List<Handle> parents,
      LongSupplier constructor,
      LongFunction<Result> destructor) {
    Handle handle = new Handle(name, destructor);
    synchronized (handle) {
      try {
        for (Handle parent : parents) {
          parent.adopt(handle);
          handle.parents.add(parent);
        }
        handle.address = constructor.getAsLong();
      } finally {
        if (handle.address == 0) {
          handle.leaveParents();
        }
      }
    }
    return handle;
  }

  /** The pointer, which may be followed only by a child, inside a call or inside a gate. */
  public synchronized long address() {
    if (address == 0) {
      throw closedException();
    }
    return address;
  }

  /** Runs a call on the pointer, with no other such call and no close at the same time. */
  public synchronized <T> T call(LongFunction<T> call) {
    return call.apply(address());
  }

  public synchronized void run(LongConsumer call) {
    call.accept(address());
  }

  /** Makes a way in for the message path, which does not wait for {@link #call}. */
  public synchronized Gate newGate() {
    if (address == 0) {
      throw closedException();
    }
    gates.add(new Gate(this));
    return gates.getLast();
  }

  /** Frees the object, unless it is in use. Closing twice does nothing. */
  public synchronized void close() {
    if (!children.isEmpty()) {
      throw new RdmaException(
          Reason.IN_USE,
          "The %s is still in use: close its %s first"
              .formatted(name, children.iterator().next().name));
    }
    destroy(false);
  }

  /** Gives the object another parent. */
  public synchronized void dependOn(Handle parent) {
    parent.adopt(this);
    parents.add(parent);
  }

  /** Frees what was made from the object, as {@link #close} does. */
  public void closeChildren() {
    List<Handle> left;
    synchronized (this) {
      left = List.copyOf(children);
    }
    left.forEach(Handle::close);
  }

  /** Frees the object and all that was made from it. What will not go is logged and given up. */
  public void closeWithChildren() {
    List<Handle> left;
    synchronized (this) {
      closing = true;
      left = List.copyOf(children);
    }
    left.reversed().forEach(Handle::closeWithChildren);
    destroy(true);
  }

  /** Closes the handle and leaves the object to another. It must have no gates. */
  public synchronized void disown() {
    address = 0;
    leaveParents();
  }

  RdmaException closedException() {
    return new RdmaException(Reason.CLOSED, "The " + name + " is closed");
  }

  private synchronized void destroy(boolean regardless) {
    if (address == 0) {
      return;
    }
    gates.forEach(Gate::enter);
    int error = destructor.apply(address).error();
    // EIO says that the device was unplugged, and that the kernel has dropped the object already.
    if (error != 0 && error != Errno.EIO) {
      RdmaException failure = Errno.failure("close the " + name, error);
      if (!regardless) {
        gates.forEach(Gate::leave);
        throw failure;
      }
      ERRORS.report("Closing an object of an RDMA device failed", failure);
    }
    gates.forEach(Gate::shut);
    disown();
  }

  private synchronized void adopt(Handle child) {
    if (address == 0 || closing) {
      throw closedException();
    }
    children.add(child);
  }

  private void leaveParents() {
    for (Handle parent : parents) {
      synchronized (parent) {
        parent.children.remove(this);
      }
    }
  }
}
