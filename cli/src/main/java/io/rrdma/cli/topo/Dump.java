package io.rrdma.cli.topo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParseException;
import io.rrdma.cli.console.Console;
import io.rrdma.cli.console.Json;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** The dump format of {@code rdma_topo}. */
final class Dump {
  private static final int MAX_FILE_BYTES = 64 << 20;

  /** Configuration space has 4 KiB, and VPD at most 32 KiB. */
  private static final int MAX_BLOB_BYTES = 64 << 10;

  /** One PCI function. {@code config} and {@code vpd} are compressed, then in base64. */
  record Entry(
      @Nullable String realpath,
      @Nullable String modalias,
      @Nullable String config,
      @Nullable String vpd,
      @Nullable Integer iommuGroup,
      @Nullable Integer numaNode,
      @Nullable Map<String, List<String>> subsystems) {}

  private Dump() {}

  static PciTree read(Path file) {
    String problem;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
      // Gson skips a byte-order mark, and gives null for a file of white space.
      Entry[] entries =
          bytes.length > MAX_FILE_BYTES
              ? null
              : Json.GSON.fromJson(new String(bytes, UTF_8), Entry[].class);
      if (entries != null) {
        return new PciTree(Arrays.asList(entries));
      }
      problem = bytes.length > MAX_FILE_BYTES ? "it is larger than 64 MiB" : "it is empty";
    } catch (JsonParseException e) {
      problem = describe(e);
    } catch (IllegalArgumentException e) {
      problem = e.getMessage();
    } catch (IOException e) {
      problem = Console.describe(e);
    }
    throw TopoFailure.of(
        "Cannot read the dump " + file + ": " + problem + ". Make one with 'rrdma topo dump'");
  }

  static String pack(byte[] bytes) throws IOException {
    try (InputStream in = new DeflaterInputStream(new ByteArrayInputStream(bytes))) {
      return Base64.getEncoder().encodeToString(in.readAllBytes());
    }
  }

  static byte[] unpack(String text, String what) {
    try (InputStream in =
        new InflaterInputStream(new ByteArrayInputStream(Base64.getMimeDecoder().decode(text)))) {
      return in.readNBytes(MAX_BLOB_BYTES);
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalArgumentException(what + " is not zlib data in base64", e);
    }
  }

  private static String describe(JsonParseException e) {
    String message = String.valueOf(e.getMessage());
    String place = message.replaceFirst("(?s).*?( at line \\d+ column \\d+).*|.*", "$1");
    if (e.getCause() instanceof EOFException || message.contains("Unterminated string")) {
      return "it is cut short" + place;
    }
    return (e.getCause() instanceof com.google.gson.stream.MalformedJsonException
            ? "it is not JSON in UTF-8"
            : "it is not a list of PCI functions")
        + place;
  }
}
