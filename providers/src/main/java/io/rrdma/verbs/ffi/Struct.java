package io.rrdma.verbs.ffi;

import java.lang.foreign.Arena;

/** A C struct on 64-bit Linux. */
public record Struct(String name, int bytes) {
  /** Declares a member, which may be nested, as in {@code wr.rdma.rkey}. */
  public Field field(String member, int offset, int size) {
    return new Field(
        Abi.constant("offsetof(struct " + name + ", " + member + ")", offset),
        Abi.constant("sizeof(((struct " + name + " *) 0)->" + member + ")", size));
  }

  /** Returns the address of a zeroed instance. */
  public long allocate(Arena arena) {
    return arena.allocate(bytes, Long.BYTES).address();
  }
}
