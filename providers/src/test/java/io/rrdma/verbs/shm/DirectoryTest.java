package io.rrdma.verbs.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryTest {
  @TempDir Path root;

  @Test
  void aDefaultDirectoryThatOthersControlIsRefused() throws IOException {
    int user = (int) Files.getAttribute(root, "unix:uid");
    Path own = Files.createDirectory(root.resolve("own"));
    Files.setPosixFilePermissions(own, PosixFilePermissions.fromString("rwx------"));
    new DirectoryAccess(user, null).check(own);

    assertThrows(RdmaException.class, () -> new DirectoryAccess(user + 1, null).check(own));
    Path link = Files.createSymbolicLink(root.resolve("link"), own);
    assertThrows(RdmaException.class, () -> new DirectoryAccess(user, null).check(link));
    Files.setPosixFilePermissions(own, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThrows(RdmaException.class, () -> new DirectoryAccess(user, null).check(own));
  }

  @Test
  void aDirectoryTooLongForASocketIsRefusedWithItsLimit() {
    RdmaException refusal =
        assertThrows(RdmaException.class, () -> open(root.resolve("d".repeat(80))));
    assertTrue(refusal.getMessage().contains("at most 76 bytes"), refusal.getMessage());
  }

  @Test
  void aSweepRemovesTheDeadAndNothingOfTheUsers() throws IOException {
    Directory directory = open(root);
    PortAddress dead = new PortAddress(1, 1);
    Files.createFile(Files.createDirectory(directory.process(1)).resolve("memory-2"));
    Files.createFile(Files.createDirectory(directory.name("old")).resolve(dead.toString()));
    Files.createFile(Files.createDirectory(root.resolve("p-notes")).resolve("mine"));

    Sweeper.sweep(directory);
    assertEquals(List.of("p-notes"), List.of(root.toFile().list()));
    assertTrue(Files.exists(root.resolve("p-notes/mine")));
  }

  @Test
  void aCallerOfAnotherVersionIsToldSo() throws IOException {
    try (Device device = ShmDeviceProvider.open(new EngineOptions(false, false, root))) {
      Path socket = open(root).socket(PortAddress.of(device.gids(1).getFirst().gid()));
      try (SocketChannel caller = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
        caller.write(
            ByteBuffer.allocate(12).putLong(Doorway.MAGIC).putInt(Layout.VERSION + 1).flip());
        ByteBuffer answer = ByteBuffer.allocate(8);
        assertEquals(1, caller.read(answer));
        assertEquals(Doorway.WRONG_VERSION, answer.get(0));
        assertEquals(-1, caller.read(answer));
      }
    }
    assertEquals(List.of(), List.of(root.toFile().list()));
  }

  private static Directory open(Path path) {
    return Directory.open(new EngineOptions(false, false, path));
  }
}
