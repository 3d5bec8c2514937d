package io.rrdma.cli.topo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import io.rrdma.cli.console.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The answers are those that rdma-core's rdma_topo gives for the same made-up machines. */
@Tag("host")
class TopoTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dma",
        "dma-default-acs",
        "inline-bare",
        "inline-virt",
        "no-gpu",
        "numa-ats",
        "numa-boards"
      })
  void givesTheAnswersOfRdmaTopo(String name) throws IOException {
    JsonObject answer =
        JsonParser.parseString(Files.readString(fixture(name + ".answer"))).getAsJsonObject();
    String dump = fixture(name + ".dump").toString();

    Run listing = Run.rrdma("topo", "-j", "-F", dump);
    assertEquals(answer.get("topo_exit").getAsInt(), listing.exitCode(), listing.err());
    assertEquals(answer.get("topo"), JsonParser.parseString(listing.out()));
    assertEquals(listing.exitCode(), Run.rrdma("topo", "-F", dump).exitCode());

    Run check = Run.rrdma("topo", "check", "-F", dump);
    assertEquals(answer.get("check_exit").getAsInt(), check.exitCode(), check.out());
    assertEquals(
        answer.get("checks_failed").getAsInt(),
        check.out().lines().filter(line -> line.startsWith("FAIL")).count());
  }

  @Test
  void aBoardWithNoSerialNumberIsUnknown() throws IOException {
    String dump =
        Files.readString(fixture("numa-boards.dump"))
            .replaceAll("\"vpd\": \"[^\"]*\"", "\"vpd\": null");
    Path file = Files.writeString(directory.resolve("machine.json"), dump);
    var boards =
        JsonParser.parseString(Run.rrdma("topo", "-j", "-F", file.toString()).out())
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject()
            .getAsJsonArray("rdma_nic_boards");
    assertEquals(1, boards.size());
    assertEquals("\"UNKNOWN\"", boards.get(0).getAsJsonObject().get("board_sn").toString());
  }

  @Test
  void aFailedCheckPrintsWhatMendsIt() {
    String out = Run.rrdma("topo", "check", "-F", fixture("dma-default-acs.dump").toString()).out();
    assertEquals(
        List.of(
            "setpci -r -s 0008:00:00.0 ECAP_ACS+0x6.w=001c",
            "setpci -r -s 0008:02:00.0 ECAP_ACS+0x6.w=0019",
            "setpci -r -s 0008:02:01.0 ECAP_ACS+0x6.w=0015",
            "pci=config_acs=\"xx111x0@0008:00:00.0;xx110x1@0008:02:00.0;xx101x1@0008:02:01.0\""),
        out.lines().filter(line -> line.startsWith("  ")).map(String::strip).toList());
  }

  @Test
  void onlyInlineSystemsTakeTheVirtualizationOption() {
    String bare = fixture("inline-bare.dump").toString();
    assertEquals(0, Run.rrdma("topo", "check", "--no-virt", "-F", bare).exitCode());
    assertTrue(
        Run.rrdma("topo", "check", "--virt", "-F", bare)
            .out()
            .contains("FAIL\tadapter 0000:03:00.0 has no ATS"));
    assertTrue(
        Run.rrdma("topo", "check", "--virt", "-F", fixture("dma.dump").toString())
            .err()
            .contains("--virt"));
  }

  @Test
  void aByteOrderMarkAndCrlfChangeNothing() throws IOException {
    Path clean = fixture("dma.dump");
    assertEquals(
        Run.rrdma("topo", "-F", clean.toString()),
        list("\uFEFF" + Files.readString(clean).replace("\n", "\r\n")));
  }

  @Test
  void aBadDumpIsNamedWithItsCause() throws IOException {
    String good = Files.readString(fixture("dma.dump"));
    var causes =
        Map.of(
            "",
            "empty",
            good.substring(0, 500),
            "cut short",
            good.substring(0, good.indexOf("},") + 2),
            "cut short",
            "lspci says",
            "not JSON",
            "{}",
            "not a list",
            "[{}]",
            "lacks the key 'realpath'",
            "[null]",
            "null",
            good.replace("\"config\": \"eJ", "\"config\": \"AA"),
            "not zlib",
            good.replace("0008:06:00.0\"", "0008:06:00.0; reboot\""),
            "PCI address",
            good.replace("pci0008:00/0008:00:00.0\"", "0008:01:00.0/0008:00:00.0\""),
            "loop");
    for (var bad : causes.entrySet()) {
      Run run = list(bad.getKey());
      assertEquals(100, run.exitCode(), run.err());
      assertEquals(1, run.err().lines().count(), run.err());
      assertTrue(
          run.err().contains("machine.json") && run.err().contains(bad.getValue()), run.err());
    }
  }

  @Test
  void damagedVpdKeepsWhatCameBefore() {
    byte[] whole = "\u0082\3\0CX \u0090\15\0SN\2abV3\1uRV\1\u00ffx".getBytes(ISO_8859_1);
    assertEquals(new Vpd("CX", "u", "ab"), Vpd.parse(whole));
    for (int length = 6; length < whole.length - 1; length++) {
      assertEquals(new Vpd("CX", null, null), Vpd.parse(Arrays.copyOf(whole, length)));
    }
    whole[17] = (byte) 0xE9;
    assertEquals(new Vpd("CX", null, "ab"), Vpd.parse(whole));
  }

  @Test
  void aLoopingCapabilityChainEnds() {
    ByteBuffer space = ByteBuffer.allocate(4096).order(ByteOrder.LITTLE_ENDIAN);
    space
        .putInt(0x100, (0x140 << 20) | 0x0D)
        .putShort(0x106, (short) 0x1D)
        .putInt(0x140, (0x100 << 20) | 1);
    assertEquals(new ConfigSpace(0x1D, false), ConfigSpace.parse(space.array()));
    assertEquals(
        new ConfigSpace(null, false), ConfigSpace.parse(Arrays.copyOf(space.array(), 0x105)));
  }

  @Test
  void aDevicesTextStaysText() throws IOException {
    Run run = list(Files.readString(fixture("dma.dump")).replace("eth0", "eth\\u001b[2J\\nFAIL"));
    assertTrue(run.out().contains("eth\\u001b[2J\\u000aFAIL"), run.out());
  }

  @Test
  void sysfsAndItsDumpGiveTheSameAnswer() throws IOException {
    Path devices = Files.createDirectory(directory.resolve("devices"));
    for (Dump.Entry entry :
        Json.GSON.fromJson(Files.readString(fixture("dma.dump")), Dump.Entry[].class)) {
      Path function = Files.createDirectories(Path.of(directory + entry.realpath()));
      Files.createSymbolicLink(devices.resolve(function.getFileName()), function);
      Files.writeString(function.resolve("modalias"), entry.modalias() + "\n");
      Files.writeString(function.resolve("numa_node"), entry.numaNode() + "\n");
      Files.write(function.resolve("config"), Dump.unpack(entry.config(), "config"));
      if (entry.vpd() != null) {
        Files.write(function.resolve("vpd"), Dump.unpack(entry.vpd(), "vpd"));
      }
      if (entry.iommuGroup() != null) {
        Files.createSymbolicLink(
            function.resolve("iommu_group"), Path.of("../groups/" + entry.iommuGroup()));
      }
      for (var subsystem : entry.subsystems().entrySet()) {
        Files.createDirectories(
            function.resolve(subsystem.getKey()).resolve(subsystem.getValue().getFirst()));
      }
    }
    Run expected = Run.rrdma("topo", "-F", fixture("dma.dump").toString());
    assertEquals(expected, Run.rrdma("topo", "--sysfs", devices.toString()));
    assertEquals(expected, list(Run.rrdma("topo", "dump", "--sysfs", devices.toString()).out()));
    assertEquals(0, Run.rrdma("topo", "check", "--sysfs", devices.toString()).exitCode());
  }

  private Run list(String dump) throws IOException {
    return Run.rrdma(
        "topo", "-F", Files.writeString(directory.resolve("machine.json"), dump).toString());
  }

  private static Path fixture(String name) {
    return Path.of("src/test/resources/topo", name + ".json");
  }
}
