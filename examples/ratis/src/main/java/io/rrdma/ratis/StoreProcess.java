package io.rrdma.ratis;

import io.rrdma.ratis.rpc.RdmaRpc;
import io.rrdma.ratis.store.Store;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;

/** A server's process. It ends with its standard input, and so with the process that started it. */
final class StoreProcess {
  static final String READY = "ready";
  static final String FAILED = "failed: ";
  static final String INSTALLED = "installed a snapshot up to index ";

  /** Only whole segments are purged, and small ones let a short demo get that far. */
  private static final SizeInBytes SEGMENT = SizeInBytes.valueOf("8KB");

  private StoreProcess() {}

  /** Takes its position in the group, its directory, and the address of each server. */
  public static void main(String[] args) {
    int position = Integer.parseInt(args[0]);
    List<String> addresses = List.of(args).subList(2, args.length);
    RaftProperties properties = Store.properties();
    RaftServerConfigKeys.Log.setSegmentSizeMax(properties, SEGMENT);
    RdmaRpc.useForServer(properties, addresses.get(position));
    try (var _ =
        Store.serve(
            Store.group(addresses),
            Store.id(position),
            properties,
            Path.of(args[1]),
            index -> System.out.println(INSTALLED + index))) {
      System.out.println(READY);
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      System.out.println(FAILED + e.getMessage());
      System.exit(1);
    }
    System.exit(0);
  }
}
