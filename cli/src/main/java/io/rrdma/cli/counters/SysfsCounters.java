package io.rrdma.cli.counters;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.Console;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The counters that the kernel shows, of all devices and ports or of those chosen. */
record SysfsCounters(Path root, @Nullable String device, @Nullable Integer port) {
  List<Reading> read() throws IOException {
    List<String> devices = names(root);
    if (devices.isEmpty()) {
      throw new CommandFailure("There is no RDMA device in " + root + ": see 'rrdma doctor'");
    }
    if (device != null && !devices.contains(device)) {
      throw new CommandFailure("There is no device '" + device + "': choose from " + devices);
    }
    List<Reading> readings = new ArrayList<>();
    for (String name : device == null ? devices : List.of(device)) {
      Path directory = root.resolve(name);
      List<String> ports = names(directory.resolve("ports"));
      if (port != null && device != null && !ports.contains(port.toString())) {
        throw new CommandFailure(name + " has no port " + port + ": choose from " + ports);
      }
      for (String number : ports) {
        if (port == null || number.equals(port.toString())) {
          read(
              name + "/" + number,
              directory.resolve("ports").resolve(number).resolve("counters"),
              readings);
          read(
              name + "/" + number,
              directory.resolve("ports").resolve(number).resolve("hw_counters"),
              readings);
        }
      }
      if (port == null && Files.isDirectory(directory.resolve("hw_counters"))) {
        read(name, directory.resolve("hw_counters"), readings);
      }
    }
    if (readings.isEmpty()) {
      throw new CommandFailure("No device has " + (port == null ? "a port" : "port " + port));
    }
    return readings;
  }

  private static void read(String port, Path directory, List<Reading> readings) {
    String group = directory.getFileName().toString();
    try {
      // The file "lifespan" is the time for which the kernel caches the others.
      List<String> names =
          names(directory).stream().filter(name -> !name.equals("lifespan")).toList();
      if (names.isEmpty()) {
        readings.add(Reading.missing(port, group, "*", "the driver has none"));
      }
      names.forEach(name -> readings.add(readOne(port, group, name, directory.resolve(name))));
    } catch (IOException e) {
      readings.add(Reading.missing(port, group, "*", "unreadable: " + Console.describe(e)));
    }
  }

  private static Reading readOne(String port, String group, String name, Path file) {
    try {
      String text = Files.readString(file).strip();
      return text.matches("\\d+")
          ? Reading.of(port, group, name, new BigInteger(text), unit(group, name), null)
          : Reading.missing(port, group, name, "not a number: '" + text + "'");
    } catch (IOException e) {
      return Reading.missing(port, group, name, "unreadable: " + Console.describe(e));
    }
  }

  private static String unit(String group, String name) {
    if (name.matches(".*_(packets|pkts)")) {
      return Reading.PACKETS;
    } else if (name.endsWith("_bytes")) {
      return "bytes";
    } else if (group.equals("counters") && name.endsWith("_data")) {
      return Reading.WORDS;
    }
    return name.equals("port_xmit_wait") ? Reading.TICKS : Reading.EVENTS;
  }

  private static List<String> names(Path directory) throws IOException {
    if (Files.notExists(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
