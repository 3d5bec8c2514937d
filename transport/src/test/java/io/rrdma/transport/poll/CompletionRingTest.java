package io.rrdma.transport.poll;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.report.ErrorLog;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("host")
class CompletionRingTest {
  /**
   * If it escaped, it would end a dedicated poller, and the loop would never hear anything again.
   */
  @ParameterizedTest
  @ValueSource(strings = {"poll", "arm"})
  void anErrorFromAQueueIsReportedOnceAndDoesNotEscape(String failing) {
    Error error = new InternalError("injected");
    List<Throwable> reported = new ArrayList<>();
    ErrorLog errors = new ErrorLog(CompletionRing.class);
    CompletionRing ring = new CompletionRing(new Agendas(errors), errors);
    ring.watch(
        (CompletionQueue)
            Proxy.newProxyInstance(
                CompletionQueue.class.getClassLoader(),
                new Class<?>[] {CompletionQueue.class},
                (_, method, _) -> {
                  if (method.getName().equals(failing)) {
                    throw error;
                  }
                  return method.getName().equals("equals") ? (Object) true : (Object) 0;
                }),
        reported::add);
    for (int i = 0; i < 2; i++) {
      ring.fill();
      ring.arm();
    }
    assertEquals(List.of(error), reported);
  }
}
