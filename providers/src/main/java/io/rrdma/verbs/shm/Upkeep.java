package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.Timer;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Puts back the files by which peers find a port, when something else deletes them. It looks once a
 * second, and allocates nothing while they are there. Needs the device's lock.
 */
final class Upkeep {
  static final int ATTEMPTS = 5;

  private static final long INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

  private record Kept(File file, Runnable putBack) {}

  private final Workspace workspace;
  private final Timer timer;
  private final List<Kept> kept = new ArrayList<>();
  private ErrorLog errors = new ErrorLog(Upkeep.class);
  private Consumer<RdmaException> onHopeless = _ -> {};
  private int failures;

  Upkeep(DeviceScheduler scheduler, Workspace workspace) {
    this.workspace = workspace;
    Runnable check = this::check;
    timer = scheduler.driver.timer(() -> scheduler.locked(check));
    timer.set(INTERVAL_NS);
    keep(workspace.lockFile(), workspace::restore);
  }

  /** Names who is told when the files cannot be put back. */
  void onFailure(Consumer<RdmaException> observer) {
    onHopeless = observer;
  }

  void keep(Path file, Runnable putBack) {
    kept.add(new Kept(file.toFile(), putBack));
  }

  void forget(Path file) {
    kept.removeIf(entry -> entry.file.toPath().equals(file));
  }

  void close() {
    timer.cancel();
  }

  void check() {
    timer.set(INTERVAL_NS);
    for (int i = 0; i < kept.size(); i++) {
      if (!kept.get(i).file.exists() && !workspace.isRemoved()) {
        restore(kept.get(i).file);
        return;
      }
    }
  }

  private void restore(File missing) {
    errors.report(
        "Putting back shm files that were deleted, as systemd's RemoveIPC does at a logout",
        missing.toString());
    try {
      workspace.restore();
      for (Kept entry : List.copyOf(kept)) {
        if (!entry.file.exists()) {
          entry.putBack.run();
        }
      }
      failures = 0;
      errors = new ErrorLog(Upkeep.class); // The next deletion is news, not a repeat.
    } catch (RdmaException e) {
      // The deletion may still be under way, so one failure is not the end.
      errors.report("The shm files cannot be put back", String.valueOf(e.getMessage()));
      if (++failures >= ATTEMPTS) {
        onHopeless.accept(e);
      }
    }
  }
}
