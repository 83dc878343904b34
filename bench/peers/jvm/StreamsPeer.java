// SPDX-License-Identifier: Apache-2.0

import java.io.IOException;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.Stores;

/** Kafka Streams counts by key in a cached store in memory, exactly once, and commits each second. */
final class StreamsPeer {
  static final class Tallying extends ContextualFixedKeyProcessor<String, byte[], byte[]> {
    @Override
    public void process(FixedKeyRecord<String, byte[]> next) {
      var place = context().recordMetadata().orElseThrow();
      Tally.add(place.partition(), place.offset(), next.key(), next.value());
      context().forward(next);
    }
  }

  static void read(Pass pass) throws IOException, InterruptedException {
    var topology = new StreamsBuilder();
    topology.stream(pass.topic(), Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .processValues(Tallying::new)
        .groupByKey()
        .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")));
    var folder = Files.createTempDirectory("weir-streams");
    var properties = new Properties();
    properties.putAll(pass.properties());
    properties.put("application.id", properties.remove("group.id"));
    properties.put("num.stream.threads", pass.consumers());
    properties.put("processing.guarantee", "exactly_once_v2");
    properties.put("commit.interval.ms", 1000);
    properties.put("state.dir", folder.toString());
    try (var streams = new KafkaStreams(topology.build(), properties)) {
      streams.start();
      Tally.await();
    }
    FileUtils.deleteDirectoryQuietly(folder.toFile());
  }
}
