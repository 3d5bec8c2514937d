package io.rrdma.verbs.shm;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.GroupPrincipal;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who may use a directory: this process's user alone, or a group. Any thread may call. */
record DirectoryAccess(int user, @Nullable GroupPrincipal group) {
  private static final int GROUP_WRITES_OR_ENTERS = 0030;
  private static final int OTHERS_WRITE_OR_ENTER = 0003;

  static DirectoryAccess of(@Nullable String group) throws IOException {
    try {
      var names = FileSystems.getDefault().getUserPrincipalLookupService();
      return new DirectoryAccess(
          userId(), group == null ? null : names.lookupPrincipalByGroupName(group));
    } catch (UserPrincipalNotFoundException e) {
      throw new RdmaException(
          Reason.ENVIRONMENT,
          "shmGroup is '" + group + "', but there is no such group: give a group's name or number",
          e);
    }
  }

  /** Makes the directory if it is missing. */
  void make(Path root) throws IOException {
    Path parent = root.getParent();
    if (parent == null || Files.exists(root)) {
      return;
    }
    Files.createDirectories(parent, mode(group == null ? "rwx------" : "rwx--x--x"));
    try {
      share(Files.createDirectory(root, mode("rwx------")));
    } catch (FileAlreadyExistsException e) {
      // Another process was faster.
    } catch (IOException e) {
      Directory.remove(root);
      throw e;
    }
  }

  /** Refuses a directory that anyone else can use, since they could read and change every ring. */
  void check(Path root) throws IOException {
    Map<String, Object> found =
        Files.readAttributes(root, "unix:isDirectory,mode,uid", NOFOLLOW_LINKS);
    int mode = (int) found.getOrDefault("mode", 0) & 07777;
    if (!Boolean.TRUE.equals(found.get("isDirectory"))) {
      throw refusal(root, "is a file or a link: remove it, or set shmDirectory to another path");
    } else if (group != null) {
      if ((mode & OTHERS_WRITE_OR_ENTER) != 0
          || !group.equals(Files.getAttribute(root, "posix:group", NOFOLLOW_LINKS))) {
        throw refusal(
            root,
            "is not for shmGroup alone: run `chgrp %s` and `chmod 770` on it"
                .formatted(group.getName()));
      }
    } else if (!Integer.valueOf(user).equals(found.get("uid"))) {
      throw refusal(
          root,
          "belongs to another user: set shmDirectory to one of this user's, or shmGroup to share it");
    } else if ((mode & (GROUP_WRITES_OR_ENTERS | OTHERS_WRITE_OR_ENTER)) != 0) {
      throw refusal(
          root,
          ("has mode %o, which lets other users in: set shmDirectory to a new directory in it,"
                  + " run `chmod 700` on it, or set shmGroup to share it")
              .formatted(mode));
    }
  }

  /** Opens a new file or directory to the group, if there is one, whatever the umask. */
  Path share(Path made) throws IOException {
    if (group != null) {
      Files.setAttribute(made, "posix:group", group);
      Files.setAttribute(made, "unix:mode", Files.isDirectory(made) ? 0770 : 0660);
    }
    return made;
  }

  private static FileAttribute<?> mode(String permissions) {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
  }

  private static RdmaException refusal(Path root, String why) {
    return new RdmaException(Reason.ENVIRONMENT, "The shm directory " + root + " " + why);
  }

  private static int userId() throws IOException {
    for (String line :
        Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
      if (line.startsWith("Uid:")) {
        return Integer.parseUnsignedInt(line.split("\\s+", -1)[2]);
      }
    }
    throw new IOException("/proc/self/status names no user");
  }
}
