package io.rrdma.ratis.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;

/** The form of a write, a reply and a snapshot: keys and values in turn, each after its length. */
final class Entries {
  private static final int BUFFER_BYTES = 256;

  private Entries() {}

  static void write(Map<String, String> entries, OutputStream out) throws IOException {
    CodedOutputStream coded = CodedOutputStream.newInstance(out, BUFFER_BYTES);
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      coded.writeStringNoTag(entry.getKey());
      coded.writeStringNoTag(entry.getValue());
    }
    coded.flush();
  }

  static Map<String, String> read(InputStream in) throws IOException {
    return read(CodedInputStream.newInstance(in));
  }

  static Message encode(Map<String, String> entries) {
    ByteString.Output out = ByteString.newOutput();
    try {
      write(entries, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Message.valueOf(out.toByteString());
  }

  static Map<String, String> decode(ByteString bytes) throws IOException {
    return read(bytes.newCodedInput());
  }

  private static Map<String, String> read(CodedInputStream in) throws IOException {
    Map<String, String> entries = new HashMap<>();
    while (!in.isAtEnd()) {
      entries.put(in.readString(), in.readString());
    }
    return entries;
  }
}
