package io.rrdma.verbs.shm;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.XrcDomain;
import io.rrdma.verbs.driver.Uninterrupted;
import io.rrdma.verbs.soft.SoftSharedQueue;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One reference to an XRC domain, which is known by its file's device and inode. Any thread. */
final class ShmXrcDomain implements XrcDomain {
  /** File locks keep processes apart, but not threads. */
  private static final Object FILE_LOCKS = new Object();

  /** The open queues and receivers, each with what closes it. */
  final Map<Object, Runnable> members = new ConcurrentHashMap<>();

  private final Workspace workspace;
  private final PortAddress address;
  private final XrcTargets targets;
  private final String id;
  private final Path reference;
  private final @Nullable FileChannel inodePin;
  private volatile boolean closed;

  private ShmXrcDomain(Port port, XrcTargets targets, String id, @Nullable FileChannel inodePin)
      throws IOException {
    workspace = port.workspace;
    address = port.address;
    this.targets = targets;
    this.id = id;
    this.inodePin = inodePin;
    reference =
        Files.createFile(workspace.file(XrcFiles.DOMAIN + id + "_" + workspace.nextNumber()));
    targets.domains.add(this);
  }

  static XrcDomain open(Port port, XrcTargets targets, @Nullable Path file, Mode mode) {
    if (file == null && mode != Mode.CREATE) {
      throw new RdmaException(
          Reason.INVALID_ARGUMENT, "A domain with no file needs the mode CREATE");
    }
    try {
      if (file == null) {
        return new ShmXrcDomain(
            port, targets, port.address + "-" + port.workspace.nextNumber(), null);
      }
      synchronized (FILE_LOCKS) {
        return Uninterrupted.call(() -> openShared(port, targets, file, mode));
      }
    } catch (IOException e) {
      throw XrcFiles.failure(e);
    }
  }

  private static XrcDomain openShared(Port port, XrcTargets targets, Path file, Mode mode)
      throws IOException {
    FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
    try (FileLock _ = channel.lock()) {
      String id = Files.getAttribute(file, "unix:dev") + "." + Files.getAttribute(file, "unix:ino");
      boolean exists = !XrcFiles.find(port.directory, XrcFiles.DOMAIN + id + "_").isEmpty();
      if (exists && mode == Mode.CREATE_NEW) {
        throw new RdmaException(Reason.IN_USE, file + " has an XRC domain already: use OPEN");
      } else if (!exists && mode == Mode.OPEN) {
        throw new RdmaException(Reason.INVALID_ARGUMENT, file + " has no XRC domain: use CREATE");
      }
      return new ShmXrcDomain(port, targets, id, channel);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxSegments) {
    Path file = createNumbered(XrcFiles.QUEUE, address.toString());
    int number = Integer.parseInt(XrcFiles.field(file, 1));
    Runnable onClose =
        () -> {
          Directory.remove(file);
          members.remove(targets.remove(number));
        };
    try {
      var xrc = new SoftSharedQueue.Xrc(number, completions, onClose);
      SoftSharedQueue queue = targets.add(domain, depth, maxSegments, xrc);
      members.put(queue, queue::close);
      return queue;
    } catch (RuntimeException e) {
      Directory.remove(file);
      throw e;
    }
  }

  @Override
  public Receiver createReceiver() {
    return XrcReceiver.create(this, createNumbered(XrcFiles.RECEIVER, "0"));
  }

  @Override
  public Receiver openReceiver(int number) {
    checkOpen();
    String prefix = XrcFiles.RECEIVER + number + "_" + id + "_";
    for (Path other : find(prefix)) {
      try {
        return new XrcReceiver(
            this, Files.createLink(workspace.file(prefix + workspace.nextNumber()), other));
      } catch (NoSuchFileException e) {
        // That reference has just been closed, and another may remain.
      } catch (IOException e) {
        throw XrcFiles.failure(e);
      }
    }
    throw new RdmaException(
        Reason.INVALID_ARGUMENT, "The XRC domain has no receiver " + number + ": check the number");
  }

  @Override
  public void close() {
    if (!members.isEmpty()) {
      throw new RdmaException(
          Reason.IN_USE, "The XRC domain is still in use: close its queues and receivers first");
    }
    closed = true;
    targets.domains.remove(this);
    Directory.remove(reference);
    synchronized (FILE_LOCKS) {
      try {
        if (inodePin != null) {
          inodePin.close();
        }
      } catch (IOException e) {
        throw XrcFiles.failure(e);
      }
    }
  }

  /** Closes the domain with what was left open in it. */
  void destroy() {
    members.values().forEach(Runnable::run);
    close();
  }

  /** The files of living processes whose names start so. */
  List<Path> find(String prefix) {
    return XrcFiles.find(workspace.directory, prefix);
  }

  private Path createNumbered(String kind, String suffix) {
    checkOpen();
    return XrcFiles.createNumbered(workspace, kind, id + "_" + suffix);
  }

  private void checkOpen() {
    if (closed) {
      throw new RdmaException(Reason.CLOSED, "The XRC domain is closed");
    }
  }
}
