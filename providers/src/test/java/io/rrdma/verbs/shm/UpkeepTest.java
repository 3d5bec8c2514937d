package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Gid;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Traffic;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nobody polls the driver here, so the tests make the checks that its timer would. */
class UpkeepTest {
  private final Driver driver = new Driver();
  private final Logger logger = Logger.getLogger(Upkeep.class.getName());
  private final List<String> logged = new ArrayList<>();
  private final List<RdmaException> failures = new ArrayList<>();
  private Path root;
  private ShmFabric fabric;
  private Port port;
  private ShmListener listener;

  @BeforeEach
  void open(@TempDir Path directory) {
    logger.setFilter(record -> !logged.add(record.getMessage()));
    driver.lendTo(Thread.currentThread());
    root = directory.resolve("shm");
    fabric = newFabric();
    port = fabric.port;
    listener = listen(fabric, "service");
  }

  @AfterEach
  void close() {
    logger.setFilter(null);
    fabric.close();
    driver.close();
  }

  @Test
  void whicheverFileIsDeletedIsPutBackAndLogged() throws IOException {
    QueuePair member =
        fabric
            .device
            .allocateProtectionDomain()
            .createQueuePair(
                QueuePairConfig.of(fabric.device.createCompletionQueue(2, () -> {}), 1, 1));
    fabric.setMember(new Gid(0xff0eL << 48, 1), ((SoftQueuePair) member).context, true);
    List<Path> files = files();
    for (Path file : files) {
      logged.clear();
      Sweeper.removeTree(file);
      port.upkeep.check();
      assertEquals(files, files());
      port.upkeep.check();
      assertEquals(1, logged.size(), logged::toString);
      assertTrue(logged.getFirst().contains("deleted") && logged.getFirst().contains("" + file));
    }
    assertEquals(List.of(), failures);
  }

  @Test
  void theNameOfAClosedListenerStaysFree() {
    listener.close();
    port.upkeep.check();
    assertFalse(Files.exists(port.directory.name("service")));
    assertEquals(List.of(), logged);
  }

  @Test
  void aListenerWhoseNameWasTakenFailsAlone() {
    listen(fabric, "other");
    Sweeper.removeTree(root);
    ShmFabric second = newFabric();
    try {
      listen(second, "service");
      port.upkeep.check();
      port.upkeep.check();
      assertEquals(List.of(Reason.ADDRESS_IN_USE), reasons());
      assertFalse(listener.isOpen());
      assertEquals(second.port.address, Names.find(port.directory, "service"));
      assertEquals(port.address, Names.find(port.directory, "other"));
    } finally {
      second.close();
    }
  }

  @Test
  void aDirectoryThatComesBackOpenToOthersGetsNoFilesAndFailsTheListener() throws IOException {
    Sweeper.removeTree(root);
    Files.setAttribute(Files.createDirectory(root), "unix:mode", 0777);
    for (int i = 0; i < Upkeep.ATTEMPTS; i++) {
      assertTrue(listener.isOpen());
      port.upkeep.check();
    }
    assertEquals(List.of(Reason.ENVIRONMENT), reasons());
    assertTrue(failures.getFirst().getMessage().contains("chmod 700"));
    assertEquals(List.of(root), files());
  }

  private ShmFabric newFabric() {
    return new ShmFabric(driver, new EngineOptions(true, false, root));
  }

  private ShmListener listen(ShmFabric on, String name) {
    ShmListener made = on.connector.listen(new Location.Named(name), Traffic.DEFAULTS, _ -> {});
    made.onFailure(failures::add);
    return made;
  }

  private List<Reason> reasons() {
    return failures.stream().map(RdmaException::reason).toList();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files.sorted().toList();
    }
  }
}
