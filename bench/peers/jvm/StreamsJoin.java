// SPDX-License-Identifier: Apache-2.0

import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * An inner join without a time limit, which keeps both sides. The first side has one record for each key. The DSL joins
 * streams only within a window, and its store in memory would visit each timestamp of that window for each record.
 */
record StreamsJoin<One, Many>(Serde<One> oneSerde, Serde<Many> manySerde,
                              BiFunction<One, Many, KeyValue<byte[], byte[]>> joiner) {
  private abstract class Side<Value> extends ContextualProcessor<Long, Value, byte[], byte[]> {
    KeyValueStore<Long, One> one;
    KeyValueStore<Bytes, Many> many;

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
      super.init(context);
      one = context.getStateStore("one");
      many = context.getStateStore("many");
    }

    void forward(KeyValue<byte[], byte[]> result, long time) {
      context().forward(new Record<>(result.key, result.value, time));
    }
  }

  private final class OneSide extends Side<One> {
    @Override
    public void process(Record<Long, One> next) {
      one.put(next.key(), next.value());
      try (var earlier = many.prefixScan(next.key(), new LongSerializer())) {
        earlier.forEachRemaining(entry -> forward(joiner.apply(next.value(), entry.value), next.timestamp()));
      }
    }
  }

  private final class ManySide extends Side<Many> {
    @Override
    public void process(Record<Long, Many> next) {
      long offset = context().recordMetadata().orElseThrow().offset();
      many.put(Bytes.wrap(Nexmark.numbers(next.key(), offset)), next.value());
      var match = one.get(next.key());
      if (match != null)
        forward(joiner.apply(match, next.value()), next.timestamp());
    }
  }

  /** The stores have no cache, as in the DSL's joins, because each entry is written once. */
  KStream<byte[], byte[]> apply(StreamsBuilder topology, boolean isOnDisk, KStream<Long, One> first,
                                KStream<Long, Many> second) {
    var one = isOnDisk ? Stores.persistentKeyValueStore("one") : Stores.inMemoryKeyValueStore("one");
    var many = isOnDisk ? Stores.persistentKeyValueStore("many") : Stores.inMemoryKeyValueStore("many");
    topology.addStateStore(Stores.keyValueStoreBuilder(one, Serdes.Long(), oneSerde));
    topology.addStateStore(Stores.keyValueStoreBuilder(many, Serdes.Bytes(), manySerde));
    KStream<byte[], byte[]> matches = first.process(() -> new OneSide(), "one", "many");
    return matches.merge(second.process(() -> new ManySide(), "one", "many"));
  }
}
