import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.transport.Transport;
import io.rrdma.transport.settings.Setting;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.json.JsonWriter;
import org.springframework.util.unit.DataSize;

final List<Map<String, Object>> properties = new ArrayList<>();

/**
 * Writes Spring's configuration metadata: OPERATIONS-PAGE OUTPUT. Names and types come from the
 * library's tables, and the words from the page.
 */
void main(String[] paths) throws IOException {
  String page = Files.readString(Path.of(paths[0]));
  addTable(page, "rrdma.server.", RdmaServer.settings());
  addTable(page, "rrdma.client.", RdmaClient.settings());
  addTable(page, "rrdma.transport.", Transport.settings());
  String text = String.class.getName();
  add("rrdma.server.address", text, "Where the server listens. Without it there is no server.");
  add("rrdma.server.ssl.bundle", text, "The SSL bundle that the server's TLS uses.");
  add("rrdma.client.ssl.bundle", text, "The SSL bundle of each client that names none.");
  add(
      "rrdma.clients",
      "java.util.Map<java.lang.String,java.util.Map<java.lang.String,java.lang.String>>",
      "Clients by name. Each has an address, and any key that rrdma.client has.");
  add(
      "rrdma.webflux.address",
      text,
      "Where a WebFlux application is served by RDMA, besides server.port.");
  add(
      "rrdma.webflux.peers",
      "java.util.List<java.lang.String>",
      "The HTTP servers that a WebClient reaches by RDMA. It reaches all others by TCP.");
  add(
      "rrdma.webflux.loops",
      Integer.class.getName(),
      "How many event loops carry HTTP by RDMA. Default: one for each core.");
  add("management.health.rrdma.enabled", Boolean.class.getName(), "Whether to report health.")
      .put("defaultValue", true);
  Path output = Path.of(paths[1]);
  Files.createDirectories(output.getParent());
  Files.writeString(output, JsonWriter.standard().writeToString(Map.of("properties", properties)));
}

void addTable(String page, String prefix, List<Setting<?>> settings) {
  String section = page.substring(page.indexOf("### `" + prefix + "`"));
  for (Setting<?> setting : settings) {
    Matcher row =
        Pattern.compile("(?m)^\\| `" + setting.name() + "` \\| (.+?) \\| (.+) \\|$").matcher(section);
    String description =
        row.find()
            ? plain(row.group(2)) + ". Default: " + row.group(1)
            : "It must be " + setting.allowed();
    Class<?> type = setting.type() == Long.class ? DataSize.class : setting.type();
    String name = prefix + DataObjectPropertyName.toDashedForm(setting.name());
    add(name, type.getName(), description + ".");
  }
}

/** Without markup, and without the sentences about neighbouring rows. */
String plain(String cell) {
  return cell.replaceAll("\\[(.*?)]\\(.*?\\)|`", "$1").replaceAll("\\. This and [^.]*", "");
}

Map<String, Object> add(String name, String type, String description) {
  properties.add(new TreeMap<>(Map.of("name", name, "type", type, "description", description)));
  return properties.getLast();
}
