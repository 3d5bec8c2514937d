package io.rrdma.stress;

import io.rrdma.reactor.RdmaServer;
import java.util.List;
import java.util.SplittableRandom;

/**
 * What lives on one engine for the whole run: a server that stays up, and two addresses at which
 * servers come and go.
 *
 * @param restarting where this process serves now and then
 * @param foreign where the other process serves while it lives
 */
record Site(RdmaServer server, String restarting, String foreign) {
  static List<Site> open(SoakService service) {
    // Loopback addresses of the run's own, so that a port that it leaves stays free.
    SplittableRandom random = new SplittableRandom();
    String net = "iwarp://127.%d.%d.".formatted(random.nextInt(1, 255), random.nextInt(256));
    RdmaServer iwarp = service.serve(net + "1:0", SoakService.PATIENT);
    int port = iwarp.address().port();
    return List.of(
        new Site(
            service.serve("shm://lasting", SoakService.PATIENT), "shm://brief", "shm://foreign"),
        new Site(iwarp, net + "2:" + port, net + "3:" + port));
  }

  String lasting() {
    return server.address().toString();
  }
}
