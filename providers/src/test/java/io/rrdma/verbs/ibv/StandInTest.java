package io.rrdma.verbs.ibv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.CCompiler;
import io.rrdma.testing.Program;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.ffi.Library;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What no device in the lab has, against {@code stand-in.c}. */
@Tag("host")
class StandInTest {
  private static String transcript;

  @BeforeAll
  static void playTheScenes(@TempDir Path directory) throws IOException {
    CCompiler.assumeRdmaHeaders();
    Path source = directory.resolve("stand-in.c");
    try (InputStream in = StandInTest.class.getResourceAsStream("stand-in.c")) {
      Files.copy(in, source);
    }
    Path library =
        CCompiler.compile(source, directory.resolve("libibverbs.so.1"), "-shared", "-fPIC");
    Files.createLink(directory.resolve("libhns.so.1"), library);
    Files.createLink(directory.resolve("libmana.so.1"), library);
    ProcessBuilder child =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            StandInScenes.class.getName(),
            Files.createFile(directory.resolve("domain")).toString());
    Path gids = Files.createDirectories(directory.resolve("sysfs/ports/1/gid_attrs/types"));
    Files.writeString(gids.resolve("0"), "IB/RoCE v1\n");
    Files.writeString(gids.resolve("3"), "RoCE v2\n");
    Files.writeString(Files.createDirectory(gids.resolveSibling("ndevs")).resolve("3"), "eth7\n");
    child.directory(directory.toFile()).environment().put("LD_LIBRARY_PATH", directory.toString());
    try (Program program = new Program(child)) {
      transcript = program.awaitSuccess();
    }
  }

  @Test
  void anXrcDomainBelongsToItsFileAndEndsWithItsLastReference() {
    assertScene(
        "domains",
        """
        INVALID_ARGUMENT
        IN_USE
        ok
        INVALID_ARGUMENT
        INVALID_ARGUMENT
        INVALID_ARGUMENT
        """);
  }

  @Test
  void xrcQueuesAndReceiversAreMadeInTheirDomain() {
    assertScene(
        "receiving",
        """
        create_srq_ex type=1 mask=0xf pd=1 xrcd=1 cq=9
        create_qp_ex type=10 mask=0x2 pd=0 xrcd=1 recv_cq=0 receives=0 ops=0
        open_qp type=10 mask=0xb xrcd=1
        queue 0xabc of 8
        post_srq_recv id=4 length=99
        READY_TO_SEND true
        open_qp type=10 mask=0xb xrcd=1
        INVALID_ARGUMENT
        INVALID_ARGUMENT
        IN_USE
        """);
  }

  @Test
  void anXrcSenderNamesTheQueueInPostsAndBatches() {
    assertScene(
        "sending",
        """
        create_qp_ex type=9 mask=0x41 pd=1 xrcd=0 recv_cq=0 receives=0 ops=0x7f
        post_send id=1 srqn=0xabc
        QUEUE_FULL after 1
        wr_start
        wr_atomic_cmp_swp id=2 key=6 at=800 10->11
        wr_set_xrc_srqn 0xdef
        wr_set_sge key=5 at=40 length=8
        wr_complete
        INVALID_ARGUMENT
        """);
  }

  /** Memory; failure; the default; too little memory; an exception; a default that fails. */
  @Test
  void eachAnswerOfAnAllocatorReachesTheProvider() {
    assertScene(
        "allocator",
        """
        allocate 256 64 0x100000002
        create_qp type=2 memory=lent
        ok
        free 256 holding 0x5a
        allocate 256 64 0x100000002
        LIMIT_REACHED
        allocate 256 64 0x100000002
        create_qp type=2 memory=own
        ok
        allocate 256 64 0x100000002
        free 255 holding 0x0
        LIMIT_REACHED
        allocate 256 64 0x100000002
        LIMIT_REACHED
        allocate 256 64 0x100000002
        LIMIT_REACHED
        IN_USE
        """);
  }

  @Test
  void onlyPooledQueuePairsOfADeviceWithAPoolGoThroughLibhns() {
    assertScene(
        "pool",
        """
        UNSUPPORTED
        hnsdv_open_device flags=1 unit=65536 max=-1 min=-1
        ok
        hnsdv_open_device flags=1 unit=8192 max=8589934592 min=0
        hnsdv_create_qp type=2 pd=1 given=1 flags=1
        create_qp type=2 memory=own
        create_qp type=2 memory=own
        create_qp type=2 memory=own
        """);
  }

  @Test
  void onlyAManaDeviceIsAskedForAShortNumber() {
    assertScene("short", "0xbeef false\nUNSUPPORTED\nUNSUPPORTED\nUNSUPPORTED\n");
  }

  @Test
  void twinsWithOneGuidAreToldApartByTheirIndex() {
    assertScene(
        "twins",
        "Identity[index=1, guid=7]\nIdentity[index=2, guid=7]\nIdentity[index=1, guid=7]\n");
  }

  @Test
  void aRefusalWithNoReasonOrAnOddOneMayBeCuredByAskingForLess() {
    assertSaid(
        "refusals", "0 is left of errno", "INVALID_ARGUMENT", "INVALID_ARGUMENT", "DEVICE_FAILED");
  }

  @Test
  void aLimitOfZeroIsUnknown() {
    assertSaid(
        "limits", (1 << 30) + " " + Long.MAX_VALUE + " " + Integer.MAX_VALUE, "9 entries", "ok");
  }

  @Test
  void aProviderThatGrantsAnyInlineSizeIsNotBelieved() {
    assertSaid("inline", "terse_0 64", "mana_0 0", "hns_0 0");
  }

  @Test
  void aQueuePairThatCannotBeQueriedMovesAndOnInfiniBandNeedsALid() {
    assertSaid("states", "INVALID_STATE", "INIT", "INVALID_ARGUMENT", "ok", "ERROR");
  }

  @Test
  void anOldLibrarysGidsGetTheirTypesFromSysfs() {
    assertSaid("gids", "0 ROCE_V1", "3 ROCE_V2 eth7", "0 INFINIBAND", "3 INFINIBAND");
  }

  @Test
  void completionQueuesTakeTheLeastUsedVector() {
    List<String> taken = scene("vectors").lines().toList();
    assertEquals(Set.of("vector 0", "vector 1", "vector 2"), Set.copyOf(taken.subList(0, 3)));
    assertEquals(taken.get(1), taken.get(3));
  }

  @Test
  void aMissingLibraryIsNamedWithItsPackage() {
    Library missing = new Library("librrdma-missing.so.1", "its-deb", "its-rpm");
    assertFalse(missing.has("anything"));
    RdmaException failure = assertThrows(RdmaException.class, () -> missing.call("anything"));
    assertEquals(RdmaException.Reason.ENVIRONMENT, failure.reason());
    assertTrue(
        failure.getMessage().matches("Cannot load librrdma-missing.so.1.*its-deb.*its-rpm.*"));
  }

  private static void assertScene(String name, String expected) {
    assertEquals(expected, scene(name));
  }

  /** Leaves out the queue pairs that were made on the way. */
  private static void assertSaid(String name, String... expected) {
    assertEquals(
        List.of(expected),
        scene(name).lines().filter(line -> !line.startsWith("create_qp")).toList());
  }

  private static String scene(String name) {
    return transcript.replaceAll("(?s).*== " + name + "\n(.*?)(== .*|\\z)", "$1");
  }
}
