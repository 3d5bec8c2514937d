package io.rrdma.spring;

import io.rrdma.reactor.rsocket.RSocketListener;
import io.rrdma.verbs.RdmaException;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.springframework.beans.BeansException;
import org.springframework.messaging.rsocket.RSocketRequester;
import reactor.core.publisher.Flux;

/** Starts the application at an address, and calls each of its routes. */
public final class NotesDemo {
  private static final String USAGE =
      "Usage: examples/run spring [ADDRESS], such as shm://notes or iwarp://127.0.0.1:0";

  private NotesDemo() {}

  public static void main(String[] args) {
    if (args.length > 1 || (args.length == 1 && args[0].startsWith("-"))) {
      System.err.println(USAGE);
      System.exit(2);
    }
    Logger.getLogger("").setLevel(Level.SEVERE);
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "error");
    String address = args.length == 1 ? args[0] : "shm://notes-" + ProcessHandle.current().pid();
    try (var context = NotesApplication.start(address)) {
      System.out.println("listening on " + context.getBean(RSocketListener.class).address());
      call(context.getBean(RSocketRequester.class));
    } catch (BeansException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof RdmaException) {
          System.err.println(cause.getMessage());
          System.exit(1);
        }
      }
      throw e;
    }
  }

  private static void call(RSocketRequester requester) {
    print(
        "request-response", requester.route("greet").data("Ada").retrieveMono(String.class).flux());
    print(
        "fire-and-forget",
        Flux.just("buy milk", "call home")
            .concatMap(note -> requester.route("note").data(note).send().thenReturn(note)));
    print("request-stream", requester.route("notes").retrieveFlux(String.class).take(2));
    print(
        "request-channel",
        requester
            .route("number.1")
            .data(Flux.just("red", "green", "blue"), String.class)
            .retrieveFlux(String.class));
  }

  private static void print(String model, Flux<String> results) {
    System.out.println(model + ": " + results.collectList().block());
  }
}
