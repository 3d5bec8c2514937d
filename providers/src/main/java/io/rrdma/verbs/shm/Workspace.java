package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.report.ErrorLog;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** This process's locked part of a directory, which its ports and allocations share. Any thread. */
final class Workspace {
  private static final Map<Directory, Workspace> OPEN = new HashMap<>();
  private static final ErrorLog ERRORS = new ErrorLog(Workspace.class);
  private static final SecureRandom RANDOM = new SecureRandom();

  final Directory directory;
  final long id;
  private final Thread exitHook = new Thread(this::remove, "rrdma-shm-exit");
  private final AtomicInteger numbers = new AtomicInteger();
  private final AtomicBoolean sweepDue = new AtomicBoolean();
  private FileChannel lock;
  private volatile boolean removed;
  private int users;

  private Workspace(Directory directory, long id, FileChannel lock) {
    this.directory = directory;
    this.id = id;
    this.lock = lock;
  }

  static Workspace acquire(EngineOptions options) {
    Directory directory = Directory.open(options);
    synchronized (OPEN) {
      Workspace workspace = OPEN.computeIfAbsent(directory, Workspace::create);
      if (workspace.users > 0) {
        workspace.restore();
      }
      workspace.users++;
      return workspace;
    }
  }

  void release() {
    synchronized (OPEN) {
      if (--users == 0) {
        OPEN.remove(directory);
        unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(exitHook));
        remove();
      }
    }
  }

  /** A file in this process's part. */
  Path file(String name) {
    return directory.process(id).resolve(name);
  }

  Path lockFile() {
    return file(Directory.LOCK);
  }

  /** Clears up after a death, off the loop: freeing a large file takes a while. */
  void sweepSoon() {
    if (sweepDue.compareAndSet(false, true)) {
      var _ =
          BlockingCalls.start(
              () -> {
                sweepDue.set(false);
                Sweeper.sweep(directory);
                return true;
              });
    }
  }

  /** Whether this process has removed its files itself, as it does when the JVM exits. */
  boolean isRemoved() {
    return removed;
  }

  /** Makes the directory and the lock again if they were deleted. Call it before making a file. */
  synchronized void restore() {
    if (removed) {
      return;
    }
    try {
      directory.access().make(directory.root());
      directory.access().check(directory.root()); // Another user may have made it meanwhile.
      if (Files.notExists(lockFile())) {
        lock.close();
        lock = lock(directory, directory.process(id));
      }
    } catch (IOException e) {
      throw unusable(directory, e);
    }
  }

  /** A number for a port or a file that this workspace has not used. */
  int nextNumber() {
    return numbers.incrementAndGet();
  }

  private static Workspace create(Directory directory) {
    Sweeper.sweep(directory);
    IOException failure = null;
    // Another process's sweep can take a directory between its making and its locking.
    for (int attempt = 0; attempt < 8; attempt++) {
      long id = RANDOM.nextLong();
      Path home = directory.process(id);
      Sweeper.setOwn(home, true);
      try {
        Workspace workspace = new Workspace(directory, id, lock(directory, home));
        unlessExiting(() -> Runtime.getRuntime().addShutdownHook(workspace.exitHook));
        return workspace;
      } catch (IOException e) {
        failure = e;
        Sweeper.removeTree(home);
        Sweeper.setOwn(home, false);
      }
    }
    throw unusable(directory, failure);
  }

  private static RdmaException unusable(Directory directory, @Nullable IOException cause) {
    return new RdmaException(
        Reason.ENVIRONMENT,
        "Cannot make a directory in %s (%s): check its rights and its free space"
            .formatted(directory.root(), cause),
        cause);
  }

  private static FileChannel lock(Directory directory, Path home) throws IOException {
    Path path = directory.ensure(home).resolve(Directory.LOCK);
    FileChannel file =
        FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    try {
      directory.access().share(path);
      if (file.tryLock(0, 1, false) == null || !Files.exists(path)) {
        throw new IOException(path + " was swept away");
      }
      return file;
    } catch (IOException | OverlappingFileLockException e) {
      file.close();
      throw new IOException(e);
    }
  }

  private static void unlessExiting(Runnable hookChange) {
    try {
      hookChange.run();
    } catch (IllegalStateException e) {
      // The JVM is exiting: whatever stays is left to the next process's sweep.
    }
  }

  private synchronized void remove() {
    removed = true;
    Path home = directory.process(id);
    Sweeper.removeTree(home);
    try {
      lock.close();
    } catch (IOException e) {
      ERRORS.report("Closing a lock file failed", e);
    }
    Sweeper.setOwn(home, false);
    Sweeper.sweep(directory);
  }
}
