package io.rrdma.cli.console;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class SizesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "4096",
        "4k",
        "4K",
        "4KiB",
        "4kb",
        " 4 KiB ",
        "4,096",
        "4_096",
        "4096B",
        "4096 bytes",
        "4.0Ki"
      })
  void everySpellingOfASizeMeansTheSame(String text) {
    assertEquals(4096, Sizes.parse(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "k", "-1", "1,5k", "0,500k", "4x", "0.3", "99999999999T", "2GiB"})
  void whatIsNoSizeIsRefused(String text) {
    assertThrows(TypeConversionException.class, () -> new Sizes.Bytes().convert(text));
  }

  @Test
  void countsAreDecimalAndPositive() {
    assertEquals(10_000, new Sizes.Count().convert("10k"));
    assertEquals(1_000_000, new Sizes.Count().convert("1e6"));
    assertThrows(TypeConversionException.class, () -> new Sizes.Count().convert("0"));
  }

  @Test
  void sizesPrintInTheLargestUnit() {
    assertEquals("0 B", Sizes.format(0));
    assertEquals("4 KiB", Sizes.format(4096));
    assertEquals("1.5 MiB", Sizes.format(3 << 19));
  }
}
