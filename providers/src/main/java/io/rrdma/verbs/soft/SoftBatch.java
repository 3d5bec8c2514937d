package io.rrdma.verbs.soft;

import io.rrdma.verbs.PostException;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendBatch;
import io.rrdma.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** A queue pair's open batch, whose requests lie in their slots beyond the posted ones. */
final class SoftBatch implements SendBatch {
  boolean isOpen;
  private final SoftQueuePair owner;
  private @Nullable RdmaException refusal;

  SoftBatch(SoftQueuePair owner) {
    this.owner = owner;
  }

  SendBatch start() {
    isOpen = true;
    refusal = null;
    return this;
  }

  @Override
  public SendBatch add(SendRequest request) {
    lock();
    try {
      if (refusal == null) {
        owner.sends.stage(request, 0);
      }
    } catch (RdmaException e) {
      refusal = e;
    } finally {
      owner.device.unlock();
    }
    return this;
  }

  @Override
  public void complete() {
    lock();
    try {
      if (refusal != null) {
        throw new PostException(refusal.reason(), String.valueOf(refusal.getMessage()), 0);
      }
      owner.commit();
    } finally {
      end();
    }
  }

  @Override
  public void abort() {
    owner.device.lock();
    end();
  }

  private void lock() {
    if (!isOpen) {
      throw new PostException(Reason.INVALID_STATE, "The batch has ended: start another", 0);
    }
    owner.device.lock();
  }

  private void end() {
    isOpen = false;
    owner.sends.rollBack();
    owner.device.unlock();
  }
}
