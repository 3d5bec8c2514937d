package io.rrdma.verbs.engine;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How an engine is opened. An engine ignores what does not concern it.
 *
 * @param oneThread whether only the driver's thread uses the devices, so that they need no lock
 * @param adapterTestMode whether software devices take the liberties that adapters may take
 * @param shmDirectory where shared-memory ports meet, or null for the user's default
 * @param shmGroup the name or number of a group that shares that directory, or null for none
 */
public record EngineOptions(
    boolean oneThread,
    boolean adapterTestMode,
    @Nullable Path shmDirectory,
    @Nullable String shmGroup) {
  public static final EngineOptions DEFAULTS = new EngineOptions(false, false, null);

  public EngineOptions(boolean oneThread, boolean adapterTestMode, @Nullable Path shmDirectory) {
    this(oneThread, adapterTestMode, shmDirectory, null);
  }
}
