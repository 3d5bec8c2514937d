package io.rrdma.basics;

import io.rrdma.transport.Connection;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;

/** A message there and back, on a transport that the program polls itself. */
public final class EmbeddedEcho {
  public static void main(String[] args) {
    String address = args.length > 0 ? args[0] : "shm://echo";
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      transport.listen(
          address, (peer, stream, in, at, length) -> peer.offer(stream, in, at, length));

      List<String> replies = new ArrayList<>();
      Connection server =
          transport.connect(address, (_, _, in, at, _) -> replies.add(in.getStringUtf8(at)));

      UnsafeBuffer message = new UnsafeBuffer(new byte[64]);
      int length = message.putStringUtf8(0, "hello");
      while (server.offer(1, message, 0, length) == OfferResult.BACK_PRESSURED) {
        transport.poll(); // Handlers run here, on this thread.
      }
      while (replies.isEmpty() && server.isOpen()) {
        transport.poll();
      }
      System.out.println(replies);
    }
  }
}
