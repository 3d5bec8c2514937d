package io.rrdma.spring;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.TestEngine;
import io.rsocket.exceptions.ApplicationErrorException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.messaging.rsocket.RSocketRequester;
import reactor.core.publisher.Flux;

@Tag("host")
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"shm", "iwarp"})
class NotesControllerTest {
  private final ConfigurableApplicationContext context;
  private final RSocketRequester requester;

  NotesControllerTest(String engine) {
    context = NotesApplication.start(TestEngine.parse(engine).newAddress());
    requester = context.getBean(RSocketRequester.class);
  }

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  void aRequestGetsItsResponse() {
    assertEquals("hello Zoë", ask("greet", "Zoë"));
    String large = "x".repeat(100_000);
    assertEquals("hello " + large, ask("greet", large));
  }

  @Test
  void whatIsFiredAndForgottenComesBackInAStream() {
    note("before");
    List<String> notes =
        requester
            .route("notes")
            .retrieveFlux(String.class)
            .delayUntil(
                note ->
                    note.equals("before")
                        ? requester.route("note").data("during").send()
                        : Flux.empty())
            .take(2)
            .collectList()
            .block(PATIENCE);
    assertEquals(List.of("before", "during"), notes);
  }

  @Test
  void aChannelAnswersEachLineInOrder() {
    Flux<String> lines = Flux.range(0, 1000).map(i -> "line " + i);
    assertEquals(
        IntStream.range(0, 1000).mapToObj(i -> (7 + i) + " line " + i).toList(),
        requester
            .route("number.7")
            .data(lines, String.class)
            .retrieveFlux(String.class)
            .collectList()
            .block(PATIENCE));
  }

  @Test
  void anUnknownRouteFailsOnlyItsCall() {
    String message =
        assertThrows(ApplicationErrorException.class, () -> ask("nowhere", "")).getMessage();
    assertTrue(message.contains("nowhere"), message);
    assertEquals("hello Ada", ask("greet", "Ada"));
  }

  private String ask(String route, String data) {
    return requester.route(route).data(data).retrieveMono(String.class).block(PATIENCE);
  }

  private void note(String text) {
    requester.route("note").data(text).send().block(PATIENCE);
  }
}
