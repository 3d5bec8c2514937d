package io.rrdma.spark;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rrdma.spark.wire.Figure;
import io.rrdma.spark.wire.Figures;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.spark.metrics.source.Source;

/** An executor's figures in Spark's metrics system. */
final class FigureSource implements Source {
  private static final Pattern NEXT_WORD = Pattern.compile("_(.)");

  private final MetricRegistry registry = new MetricRegistry();

  FigureSource(Figures figures) {
    for (Figure figure : Figure.values()) {
      String name =
          NEXT_WORD
              .matcher(figure.name().toLowerCase(Locale.ROOT))
              .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
      registry.register(name, (Gauge<Long>) () -> figures.get(figure));
    }
  }

  @Override
  public String sourceName() {
    return "rrdma";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
