package io.rrdma.ratis.store;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.AtomicFileOutputStream;
import org.apache.ratis.util.LifeCycle.State;
import org.apache.ratis.util.MD5FileUtil;

/** One replica. A write is entries to put, and a query names keys, or none for all of them. */
final class StoreMachine extends BaseStateMachine {
  private final SimpleStateMachineStorage snapshots = new SimpleStateMachineStorage();
  private final Map<String, String> entries = new HashMap<>();
  private final LongConsumer onSnapshotInstalled;

  StoreMachine(LongConsumer onSnapshotInstalled) {
    this.onSnapshotInstalled = onSnapshotInstalled;
  }

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage)
      throws IOException {
    super.initialize(server, group, storage);
    snapshots.init(storage);
    getLifeCycle().startAndTransition(this::load, IOException.class);
  }

  /** Ratis pauses a follower to put the leader's snapshot in its place, and then reinitializes. */
  @Override
  public void pause() {
    if (getLifeCycle().compareAndTransition(State.RUNNING, State.PAUSING)) {
      getLifeCycle().transition(State.PAUSED);
    }
  }

  @Override
  public void reinitialize() throws IOException {
    getLifeCycle().startAndTransition(this::load, IOException.class);
    onSnapshotInstalled.accept(getLastAppliedTermIndex().getIndex());
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return snapshots;
  }

  @Override
  public synchronized CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
    try {
      entries.putAll(Entries.decode(entry.getStateMachineLogEntry().getLogData()));
      return CompletableFuture.completedFuture(Message.EMPTY);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public synchronized CompletableFuture<Message> query(Message request) {
    try {
      Map<String, String> asked = Entries.decode(request.getContent());
      if (asked.isEmpty()) {
        return CompletableFuture.completedFuture(Entries.encode(entries));
      }
      asked.keySet().retainAll(entries.keySet());
      asked.replaceAll(entries::getOrDefault);
      return CompletableFuture.completedFuture(Entries.encode(asked));
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public synchronized long takeSnapshot() throws IOException {
    TermIndex last = getLastAppliedTermIndex();
    File file = snapshots.getSnapshotFile(last.getTerm(), last.getIndex());
    AtomicFileOutputStream atomic = new AtomicFileOutputStream(file);
    try {
      OutputStream out = new BufferedOutputStream(atomic);
      Entries.write(entries, out);
      out.flush();
    } catch (IOException e) {
      atomic.abort();
      throw e;
    }
    atomic.close();
    snapshots.updateLatestSnapshot(
        new SingleFileSnapshotInfo(
            new FileInfo(file.toPath(), MD5FileUtil.computeAndSaveMd5ForFile(file)), last));
    return last.getIndex();
  }

  private synchronized void load() throws IOException {
    SingleFileSnapshotInfo snapshot = snapshots.loadLatestSnapshot();
    if (snapshot != null) {
      try (InputStream in = Files.newInputStream(snapshot.getFile().getPath())) {
        entries.clear();
        entries.putAll(Entries.read(in));
      }
      setLastAppliedTermIndex(snapshot.getTermIndex());
    }
  }
}
