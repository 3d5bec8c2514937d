package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.SharedFiles;
import io.rrdma.verbs.report.ErrorLog;
import java.io.File;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The files in which this process and one other leave large messages for each other. */
record PoolFiles(Workspace workspace, long peerProcess) implements SharedFiles {
  private static final ErrorLog ERRORS = new ErrorLog(PoolFiles.class);
  private static final String SLOWER = "Large messages on shm go in fragments, which is slower";

  /** Connections cannot do without their files, so pools leave them this, or half of all room. */
  private static final long LEFT_BYTES = 256 << 20;

  @Override
  public @Nullable Made make(int bytes) {
    Directory directory = workspace.directory;
    File root = directory.root().toFile();
    int number = workspace.nextNumber();
    Path path = directory.pool(workspace.id, number);
    try {
      workspace.restore();
      if (root.getUsableSpace() - bytes < Math.min(LEFT_BYTES, root.getTotalSpace() / 2)) {
        throw new IOException(root + " has too little room left");
      }
      Pages pages = Mapping.createPages(path, bytes);
      try {
        directory.access().share(path);
        return new Made(number, pages);
      } catch (IOException e) {
        pages.free();
        throw e;
      }
    } catch (IOException | RdmaException e) {
      Directory.remove(path);
      ERRORS.report(SLOWER, String.valueOf(e.getMessage()));
      return null;
    }
  }

  @Override
  public void withdraw(int number) {
    Directory.remove(workspace.directory.pool(workspace.id, number));
  }

  @Override
  public @Nullable Pages adopt(int number) {
    Path path = workspace.directory.pool(peerProcess, number);
    try {
      Pages pages = Mapping.openPages(path);
      Directory.remove(path);
      return pages;
    } catch (NoSuchFileException withdrawn) {
      return null;
    } catch (IOException e) {
      ERRORS.report(SLOWER, "a peer's file cannot be mapped: " + e);
      return null;
    }
  }
}
