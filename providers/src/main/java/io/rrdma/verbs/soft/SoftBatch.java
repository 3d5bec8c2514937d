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
  private final DeviceScheduler scheduler;
  private final SoftQueuePair owner;
  private @Nullable RdmaException refusal;

  SoftBatch(DeviceScheduler scheduler, SoftQueuePair owner) {
    this.scheduler = scheduler;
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
        owner.stage(request, 0);
      }
    } catch (RdmaException e) {
      refusal = e;
    } finally {
      scheduler.unlock();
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
    scheduler.lock();
    end();
  }

  private void lock() {
    if (!isOpen) {
      throw new PostException(Reason.INVALID_STATE, "The batch has ended: start another", 0);
    }
    scheduler.lock();
  }

  private void end() {
    isOpen = false;
    owner.rollBack();
    scheduler.unlock();
  }
}
