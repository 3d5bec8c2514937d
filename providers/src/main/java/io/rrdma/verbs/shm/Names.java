package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Location;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Listeners' names. A name is a directory that holds one empty file, called after the port. A
 * rename claims it, since that succeeds only onto nothing or an empty directory. So of two servers
 * that clear the same dead claim at once, one wins, and nobody needs a lock.
 */
final class Names {
  private static final Pattern VALID = Pattern.compile("[A-Za-z0-9._-]{1,64}");

  private Names() {}

  static String of(Location location) {
    if (location instanceof Location.Named(String name) && VALID.matcher(name).matches()) {
      return name;
    }
    throw new RdmaException(
        Reason.BAD_ADDRESS, "An shm name is 1 to 64 letters, digits, '.', '_' or '-'");
  }

  static void claim(Port port, String name) {
    Workspace workspace = port.workspace;
    workspace.restore();
    Directory directory = workspace.directory;
    Path draft = workspace.file("claim-" + workspace.nextNumber());
    try {
      Files.createFile(directory.ensure(draft).resolve(port.address.toString()));
      try {
        Files.move(draft, directory.name(name), StandardCopyOption.ATOMIC_MOVE);
      } catch (FileSystemException taken) {
        Sweeper.sweep(directory);
        Files.move(draft, directory.name(name), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      Sweeper.removeTree(draft);
      throw find(directory, name) != null
          ? new RdmaException(
              Reason.ADDRESS_IN_USE,
              "shm://" + name + " is in use: stop its server, or choose another name")
          : new RdmaException(
              Reason.ENVIRONMENT,
              "Cannot listen on shm://" + name + " (" + e + "): check the directory",
              e);
    }
  }

  static @Nullable PortAddress find(Directory directory, String name) {
    List<Path> claims = Directory.list(directory.name(name));
    return claims.isEmpty() ? null : PortAddress.parse(claims.getFirst().getFileName().toString());
  }

  static RdmaException nobodyListens(Directory directory, String name) {
    return new RdmaException(
        Reason.NO_LISTENER,
        "Nobody listens on shm://%s in %s: start the server as the same user, or check the name"
            .formatted(name, directory.root()));
  }
}
