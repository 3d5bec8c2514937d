package io.rrdma.spring;

import org.springframework.messaging.handler.annotation.DestinationVariable;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** One route for each of RSocket's interaction models. Nothing here depends on the transport. */
@Controller
class NotesController {
  private static final int KEPT_NOTES = 100;

  private final Sinks.Many<String> notes = Sinks.many().replay().limit(KEPT_NOTES);

  @MessageMapping("greet")
  Mono<String> greet(String name) {
    return Mono.just("hello " + name);
  }

  @MessageMapping("note")
  synchronized void note(String text) {
    notes.tryEmitNext(text).orThrow();
  }

  /** The latest notes, and then each new one. */
  @MessageMapping("notes")
  Flux<String> notes() {
    return notes.asFlux();
  }

  @MessageMapping("number.{first}")
  Flux<String> number(@DestinationVariable("first") long first, Flux<String> lines) {
    return lines.index((index, line) -> (first + index) + " " + line);
  }
}
