// SPDX-License-Identifier: Apache-2.0

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TopologyTestDriver;

/** Runs seeded cases on Kafka Streams' test driver, and writes one file for each kind. usage: Oracle SEED DIR */
final class Oracle {
  private static final int CASES_OF_EACH_KIND = 240;
  private static final String HEAD = String.join("\n", "# SPDX-License-Identifier: Apache-2.0",
                                                 "# Written by tests/timed/streams/regenerate with the seed %d.",
                                                 "# tests/timed/streams_cases.hpp has the format.", "version 1\n");

  /** Where the merge is in one input. */
  private static final class Reading {
    final Case.Input input;
    int next;
    long clock = Long.MIN_VALUE;

    Reading(Case.Input input) { this.input = input; }

    boolean isEmpty() { return next == input.entries.size(); }

    long clockWithHead() { return isEmpty() ? clock : Math.max(clock, input.entries.get(next).time()); }
  }

  private record Step(String topic, Case.Entry entry) {}

  public static void main(String[] arguments) throws IOException {
    var seed = Long.parseLong(arguments[0]);
    for (var kind : List.of("tumbling", "hopping", "session", "table_join", "stream_join")) {
      var random = new Random(seed * 31 + kind.hashCode());
      var text = new StringBuilder(HEAD.formatted(seed));
      for (var number = 0; number < CASES_OF_EACH_KIND;) {
        var test = new Case(kind, number, random);
        var results = run(test);
        // A case without results would show little, so another takes its place.
        if (results.contains("out a")) {
          text.append(test).append(results);
          ++number;
        }
      }
      Files.writeString(Path.of(arguments[1], kind + ".txt"), text);
    }
  }

  /** Weir's order: the lowest clock goes first, then a table, then the lower name. An empty input ends the merge. */
  private static List<Step> merge(Case test) {
    var readings = test.inputs.stream().map(Reading::new).toList();
    var order = Comparator.comparingLong(Reading::clockWithHead)
                    .thenComparing(reading -> !(test.hasTable() && reading == readings.get(1)))
                    .thenComparing(reading -> reading.input.topic);
    var steps = new ArrayList<Step>();
    while (true) {
      var lowest = readings.stream().min(order).orElseThrow();
      if (lowest.isEmpty())
        return steps;
      lowest.clock = lowest.clockWithHead();
      steps.add(new Step(lowest.input.topic, lowest.input.entries.get(lowest.next++)));
    }
  }

  private static Properties settings() {
    var settings = new Properties();
    settings.put("application.id", "oracle");
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    // Without these, a cache would drop updates, and final results would wait for the wall clock.
    settings.put("statestore.cache.max.bytes", 0);
    settings.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
    settings.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
    return settings;
  }

  private static double dropped(TopologyTestDriver driver) {
    return driver.metrics()
        .entrySet()
        .stream()
        .filter(metric -> metric.getKey().name().equals("dropped-records-total"))
        .mapToDouble(metric -> (Double)metric.getValue().metricValue())
        .sum();
  }

  /** Returns a line for each key's results, and one for each key's records that Streams dropped from any window. */
  private static String run(Case test) {
    var lines = new TreeMap<String, String>();
    try (var driver = new TopologyTestDriver(Topologies.of(test), settings())) {
      for (var step : merge(test)) {
        var entry = step.entry();
        var before = dropped(driver);
        driver.createInputTopic(step.topic(), new StringSerializer(), new StringSerializer())
            .pipeInput(entry.key(), entry.value(), entry.time());
        if (dropped(driver) > before)
          lines.merge("late " + entry.key(), " " + (entry.value() == null ? "_" : entry.value()) + "@" + entry.time(),
                      String::concat);
      }
      var output = driver.createOutputTopic("out", new StringDeserializer(), new StringDeserializer());
      // The two systems give a window's result different times.
      for (var result : output.readRecordsToList())
        lines.merge("out " + result.key(),
                    " " + result.value() + (test.inputs.size() == 1 ? "" : "@" + result.timestamp()), String::concat);
    }
    var text = new StringBuilder();
    lines.forEach((start, rest) -> text.append(start).append(rest).append('\n'));
    return text.toString();
  }
}
