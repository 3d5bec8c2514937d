package io.rrdma.conformance;

import static io.rrdma.verbs.MemoryAccess.LOCAL_WRITE;
import static io.rrdma.verbs.MemoryAccess.REMOTE_READ;
import static io.rrdma.verbs.MemoryAccess.REMOTE_WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Completion.Status;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.SendRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A fault ends the connection and touches no memory. Devices differ in the status they give it. */
class FaultTest extends Conformance {
  private static final long WITNESS = 77;

  @Test
  void aWriteWithAnUnknownKeyFails() {
    assertFails(write(server.address(0), server.key() ^ 0x0055_5500, 64));
  }

  @Test
  void aWriteWithARevokedKeyFails() {
    MemoryRegion page = server.page(LOCAL_WRITE, REMOTE_WRITE);
    int key = page.remoteKey();
    page.close();
    assertFails(write(server.address(0), key, 64));
  }

  @Test
  void aWritePastTheEndFails() {
    assertFails(
        write(server.address(4096 - 63), server.page(LOCAL_WRITE, REMOTE_WRITE).remoteKey(), 64));
  }

  @Test
  void aWriteBeforeTheStartFails() {
    assertFails(write(server.address(-1), server.key(), 64));
  }

  @Test
  void aWriteWithoutTheRightFails() {
    assertFails(write(server.address(0), server.page(LOCAL_WRITE, REMOTE_READ).remoteKey(), 64));
  }

  @Test
  void aKeyOfAnotherDomainFails() {
    ProtectionDomain other = server.own(server.device.allocateProtectionDomain());
    MemoryRegion foreign =
        server.own(other.register(server.memory, Set.of(LOCAL_WRITE, REMOTE_WRITE)));
    assertFails(write(server.address(0), foreign.remoteKey(), 64));
  }

  @Test
  void aReadPastTheEndFails() {
    assertNotEquals(
        Status.SUCCESS, assertFails(read(server.address(Side.BYTES - 63), server.key())));
  }

  @Test
  void aReadWithoutTheRightFails() {
    int key = server.page(LOCAL_WRITE, REMOTE_WRITE).remoteKey();
    Status status = assertFails(read(server.address(0), key));
    boolean tellsWhy = isSoftware() || !client.device.attributes().iwarp();
    assertTrue(
        status == Status.REMOTE_ACCESS_ERROR || (!tellsWhy && status == Status.FLUSHED),
        status::toString);
  }

  @Test
  void aMisalignedAtomicFails() {
    assumeCapability(Capability.ATOMICS);
    SendRequest add = new SendRequest().fetchAndAdd(1, server.address(4), server.key(), 1);
    try {
      assertNotEquals(Status.SUCCESS, assertFails(add.segment(client.region, 0, 8)));
    } catch (PostException e) {
      assertFalse(isSoftware(), "Only some adapters see it while posting");
    }
  }

  @Test
  void anAtomicWithoutTheRightFails() {
    assumeCapability(Capability.ATOMICS);
    int key = server.page(LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ).remoteKey();
    SendRequest add = new SendRequest().fetchAndAdd(1, server.address(0), key, 1);
    assertNotEquals(Status.SUCCESS, assertFails(add.segment(client.region, 0, 8)));
  }

  @Test
  void aSendWithNoReceiveFails() {
    assertFails(client.sendOf(1, 0, 8));
  }

  @Test
  void aSendLongerThanItsReceiveFails() {
    server.receive(2, 8192, 63);
    assertFails(client.sendOf(1, 0, 64));
    assertNotEquals(Status.SUCCESS, server.next().status());
    assertEquals(0, server.bytes(8192 + 63, 1)[0]);
  }

  @Test
  void aSendWithABadLocalKeyFails() {
    server.receive(2, 0, 4096);
    // Long enough that no device copies it inline, which would skip the key.
    SendRequest send =
        new SendRequest()
            .send(1)
            .segment(client.address(0), 4096, client.region.localKey() ^ 0x0055_5500);
    assertNotEquals(Status.SUCCESS, assertFails(send));
  }

  @Test
  void aDisconnectFlushesBothEndsInOrder() {
    settle();
    client.expect(999, Completion.Kind.SEND);
    for (int i = 0; i < 3; i++) {
      client.receive(i, 0, 8);
      server.receive(i, 0, 8);
    }
    rig.clientId.disconnect();
    for (int i = 0; i < 3; i++) {
      client.expect(i, Status.FLUSHED);
      server.expect(i, Status.FLUSHED);
    }
  }

  /** Posts a request, waits until its queue pair is flushed, and returns the request's status. */
  private Status assertFails(SendRequest request) {
    byte[] before = server.fill(0, 8192, 1);
    client.fill(0, 8192, 2);
    client.receive(WITNESS, 0, 8);
    client.queuePair.post(request);

    Map<Long, Status> outcomes = new HashMap<>();
    for (Completion completion : List.of(client.next(), client.next())) {
      outcomes.put(completion.id(), completion.status());
    }
    assertEquals(Set.of(WITNESS, request.id()), outcomes.keySet());
    assertEquals(Status.FLUSHED, outcomes.get(WITNESS));
    assertArrayEquals(before, server.bytes(0, 8192));
    return outcomes.get(request.id());
  }

  private SendRequest write(long address, int key, int length) {
    return new SendRequest().write(1, address, key).segment(client.region, 0, length);
  }

  private SendRequest read(long address, int key) {
    return new SendRequest().read(1, address, key).segment(client.region, 0, 64);
  }
}
