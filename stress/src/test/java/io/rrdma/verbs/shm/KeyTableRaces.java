package io.rrdma.verbs.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

@JCStressTest
@Outcome(id = "1", expect = ACCEPTABLE, desc = "The read has the bytes that were granted")
@Outcome(id = "-1", expect = ACCEPTABLE, desc = "The read is refused, before or after its copy")
@State
public class KeyTableRaces {
  private static final int SCOPE = 1;
  private static final AtomicInteger KEYS = new AtomicInteger();
  private static final SharedMemory FILE = SharedMemory.allocate(4096, EngineOptions.DEFAULTS);
  private static final KeyTable TABLE = new KeyTable(mapTable());

  private final int key = KEYS.incrementAndGet();

  /** The granted bytes, which their owner reuses as soon as the key is gone. */
  private int content = 1;

  public KeyTableRaces() {
    TABLE.add(key, SCOPE, FILE.memory(), FILE.number, 0, FILE.memory().address());
  }

  @Actor
  public void owner() {
    TABLE.remove(key);
    content = 2;
  }

  @Actor
  public void reader(I_Result result) {
    long entry = TABLE.find(key, SCOPE, FILE.memory().address(), Integer.BYTES);
    int copy = content;
    result.r1 = entry != KeyTable.NONE && TABLE.stillHolds(entry, key) ? copy : -1;
  }

  private static Mapping mapTable() {
    try {
      Path directory = Files.createTempDirectory("rrdma-keys");
      Mapping mapping = Mapping.create(directory.resolve("keys"), KeyTable.BYTES);
      Files.delete(directory.resolve("keys"));
      Files.delete(directory);
      return mapping;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
