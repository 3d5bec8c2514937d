package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class RelaxedOrderingTest {
  @AutoClose private final Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED));

  @Test
  void onlyAGrantThatAllowsAtomicsKeepsTheStrictOrder() {
    FaultyEngine adapter = new FaultyEngine("shm").asAdapter(false);
    Transport own = rig.transport(b -> b.engines(() -> List.of(adapter)));
    Rig.Pair pair = rig.connect(own, new Probe(), rig.transport(), new Probe());
    Region region = own.allocate(64);
    Region source = pair.serverSide().allocate(64);
    RemoteRegion remote = pair.server().grant(source, 0, 64, Access.READ, 1).remote();

    pair.client().submit(c -> c.read(remote, 0, region, 0, 64, 1));
    pair.client().result(1);
    pair.client().grant(region, 0, 16, Access.READ_WRITE, 2);
    pair.client().grant(region, 16, 8, Access.ALL, 3);

    assertEquals(
        List.of(region.memory().asSlice(16, 8)),
        adapter.ordered.stream().map(strict -> strict.memory()).toList());
  }
}
