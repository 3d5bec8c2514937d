package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may use a chosen shm directory. */
@Tag("host")
class ShmDirectoryTest {
  @TempDir Path root;
  private final Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED));

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"777", "1777", "755", "770", "710", "720", "701", "702"})
  void oneThatOthersCanWriteOrEnterIsRefusedWithTheRemedy(String mode) throws IOException {
    Files.setAttribute(root, "unix:mode", Integer.parseInt(mode, 8));
    Transport transport = in(root, "");
    assertRefused(transport, root + " has mode " + mode, "chmod 700", "shmGroup");

    Probe client = new Probe();
    transport.connect("shm://service", client);
    String message = Probe.get(client.closed).orElseThrow().getMessage();
    assertTrue(message.contains("chmod 700"), message);
    assertEquals(List.of(), List.of(root.toFile().list()));
  }

  @Test
  void aSharedOneMustBeTheGroupsAlone() throws IOException {
    Files.setAttribute(root, "unix:mode", 0771);
    assertRefused(in(root, "" + gid()), "chmod 770");
    Files.setAttribute(root, "unix:mode", 0770);
    assertRefused(in(root, "" + (gid() + 1)), "chgrp " + (gid() + 1));
    assertRefused(in(root, "no-such-group"), "shmGroup is 'no-such-group'");
    rig.connect(in(root, "" + gid()), new Probe(), in(root, "" + gid()), new Probe());
  }

  @Test
  void whatPeersOpenInASharedOneIsOpenToTheGroup() throws IOException {
    Path shared = root.resolve("new");
    Transport transport = in(shared, "" + gid());
    transport.listen("shm://service", new Probe());
    try (var _ = transport.allocate(4096);
        Stream<Path> files = Files.walk(shared)) {
      // A claim is only listed.
      List<Path> opened = files.filter(file -> !file.getParent().endsWith("name-service")).toList();
      assertEquals(6, opened.size(), opened::toString);
      for (Path file : opened) {
        int mode = (int) Files.getAttribute(file, "unix:mode") & 0777;
        assertEquals(Files.isDirectory(file) ? 0770 : 0660, mode, file::toString);
      }
    }
  }

  @Test
  void aGroupNeedsADirectory() {
    Properties properties = new Properties();
    properties.setProperty("rrdma.transport.shmGroup", "users");
    TransportBuilder builder = Transport.builder().properties(properties);
    String message = assertThrows(IllegalArgumentException.class, builder::build).getMessage();
    assertTrue(message.contains("set shmDirectory"), message);
  }

  private int gid() throws IOException {
    return (int) Files.getAttribute(root, "unix:gid");
  }

  private Transport in(Path directory, String group) {
    return rig.transport(builder -> builder.shmDirectory(directory).shmGroup(group));
  }

  private static void assertRefused(Transport transport, String... words) {
    RdmaException refusal =
        assertThrows(RdmaException.class, () -> transport.listen("shm://service", new Probe()));
    assertEquals(RdmaException.Reason.ENVIRONMENT, refusal.reason());
    assertTrue(Stream.of(words).allMatch(refusal.getMessage()::contains), refusal.getMessage());
  }
}
