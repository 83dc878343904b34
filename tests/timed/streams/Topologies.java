// SPDX-License-Identifier: Apache-2.0

import static java.time.Duration.ofMillis;

import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.DslWindowParams;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowBytesStoreSupplier;

/** Builds a case in Kafka Streams. tests/timed/handlers.hpp has the same handlers for Weir. */
final class Topologies {
  /** The stores forget nothing, so that only the operators' own rules decide a result. */
  private static final Duration RETENTION = Duration.ofDays(1);

  /** A join's own stores would forget a record 1 ms before the last partner that the grace allows. */
  private static final class LastingStores extends BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers {
    @Override
    public WindowBytesStoreSupplier windowStore(DslWindowParams wanted) {
      return Stores.inMemoryWindowStore(wanted.name(), RETENTION, wanted.windowSize(), wanted.retainDuplicates());
    }
  }

  static Topology of(Case test) {
    var builder = new StreamsBuilder();
    KStream<String, String> stream = builder.stream(test.inputs.get(0).topic);
    var results = switch (test.kind) {
      case "session" -> withBounds(sessions(test, stream));
      case "table_join" -> joinTable(test, stream, builder);
      case "stream_join" -> joinStream(test, stream, builder.stream(test.inputs.get(1).topic));
      default -> withBounds(windows(test, stream));
    };
    for (var stage : test.behind.toCharArray())
      results = switch (stage) {
        case 'm' -> results.mapValues(value -> value + "m");
        case 'f' -> results.filter((key, value) -> value.chars().sum() % 3 != 0);
        default ->
          results.flatMapValues(
              value -> IntStream.range(0, value.chars().sum() % 3).mapToObj(index -> value + index).toList());
      };
    results.to("out");
    return builder.build();
  }

  private static String text(String value) { return value == null ? "_" : value; }

  private static String add(String key, String value, String all) { return all + text(value); }

  /** Streams begins each merge with an empty state. */
  private static String merge(String key, String older, String newer) {
    return older.isEmpty() ? newer : older + "+" + newer;
  }

  private static String pair(String left, String right) { return left + text(right); }

  private static EmitStrategy strategy(Case test) {
    return test.isVariant ? EmitStrategy.onWindowUpdate() : EmitStrategy.onWindowClose();
  }

  /** An update that deletes a session has only the bounds. */
  private static KStream<String, String> withBounds(KTable<Windowed<String>, String> table) {
    return table.toStream()
        .mapValues((key, value) -> key.window().start() + "," + key.window().end() + (value == null ? "" : "," + value))
        .selectKey((key, value) -> key.key());
  }

  private static KTable<Windowed<String>, String> windows(Case test, KStream<String, String> stream) {
    return stream.groupByKey()
        .windowedBy(
            TimeWindows.ofSizeAndGrace(ofMillis(test.first), ofMillis(test.grace)).advanceBy(ofMillis(test.second)))
        .emitStrategy(strategy(test))
        .aggregate(String::new, Topologies::add,
                   Materialized.as(Stores.inMemoryWindowStore("windows", RETENTION, ofMillis(test.first), false)));
  }

  private static KTable<Windowed<String>, String> sessions(Case test, KStream<String, String> stream) {
    return stream.groupByKey()
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(ofMillis(test.first), ofMillis(test.grace)))
        .emitStrategy(strategy(test))
        .aggregate(String::new, Topologies::add, Topologies::merge,
                   Materialized.as(Stores.inMemorySessionStore("sessions", RETENTION)));
  }

  private static KStream<String, String> joinTable(Case test, KStream<String, String> stream, StreamsBuilder builder) {
    KTable<String, String> table =
        builder.table(test.inputs.get(1).topic,
                      Materialized.<String, String>as(Stores.persistentVersionedKeyValueStore("table", RETENTION)));
    return test.isVariant ? stream.leftJoin(table, Topologies::pair) : stream.join(table, Topologies::pair);
  }

  private static KStream<String, String> joinStream(Case test, KStream<String, String> left,
                                                    KStream<String, String> right) {
    var within = JoinWindows.ofTimeDifferenceAndGrace(Duration.ZERO, ofMillis(test.grace))
                     .before(ofMillis(test.first))
                     .after(ofMillis(test.second));
    var stores =
        StreamJoined.with(Serdes.String(), Serdes.String(), Serdes.String()).withDslStoreSuppliers(new LastingStores());
    return test.isVariant ? left.leftJoin(right, Topologies::pair, within, stores)
                          : left.join(right, Topologies::pair, within, stores);
  }
}
