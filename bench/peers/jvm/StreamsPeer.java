// SPDX-License-Identifier: Apache-2.0

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/** Kafka Streams counts by key in a cached store in memory or RocksDB, exactly once, and commits each second. */
final class StreamsPeer {
  /** Divides a region's default state_memory as Weir does: a third for the cache in front, the rest for RocksDB. */
  public static final class BoundedMemory implements RocksDBConfigSetter {
    static final long THIRD = (256L << 20) / 3;
    private static Cache blocks;
    private static WriteBufferManager buffers;

    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
      synchronized (BoundedMemory.class) {
        if (blocks == null) {
          blocks = new LRUCache(2 * THIRD, -1, false, 0.5);
          buffers = new WriteBufferManager(THIRD, blocks);
        }
      }
      var table = (BlockBasedTableConfig)options.tableFormatConfig();
      table.setBlockCache(blocks).setCacheIndexAndFilterBlocks(true);
      table.setIndexType(IndexType.kTwoLevelIndexSearch).setPartitionFilters(true); // As for Flink, and in Weir.
      table.setCacheIndexAndFilterBlocksWithHighPriority(true).setPinTopLevelIndexAndFilter(true);
      options.setTableFormatConfig(table);
      options.setWriteBufferManager(buffers);
    }

    @Override
    public void close(String store, Options options) {}
  }

  static final class Tallying extends ContextualFixedKeyProcessor<String, byte[], byte[]> {
    @Override
    public void process(FixedKeyRecord<String, byte[]> next) {
      var place = context().recordMetadata().orElseThrow();
      Tally.add(place.partition(), place.offset(), next.key(), next.value());
      context().forward(next);
    }
  }

  static Properties settings(String group, int threads, Path folder, boolean isOnDisk) {
    var properties = new Properties();
    properties.put("application.id", group);
    properties.put("num.stream.threads", threads);
    properties.put("processing.guarantee", "exactly_once_v2");
    properties.put("commit.interval.ms", 1000);
    properties.put("state.dir", folder.toString());
    if (isOnDisk) {
      properties.put("rocksdb.config.setter", BoundedMemory.class);
      properties.put("statestore.cache.max.bytes", BoundedMemory.THIRD);
    }
    return properties;
  }

  static void read(Pass pass, boolean isOnDisk) throws IOException, InterruptedException {
    var topology = new StreamsBuilder();
    topology.stream(pass.topic(), Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .processValues(Tallying::new)
        .groupByKey()
        .count(Materialized.as(isOnDisk ? Stores.persistentKeyValueStore("counts")
                                        : Stores.inMemoryKeyValueStore("counts")));
    var folder = Files.createTempDirectory("weir-streams");
    var client = pass.properties();
    var properties = settings(client.remove("group.id"), pass.consumers(), folder, isOnDisk);
    properties.putAll(client);
    try (var streams = new KafkaStreams(topology.build(), properties)) {
      streams.start();
      Tally.await();
    }
    FileUtils.deleteDirectoryQuietly(folder.toFile());
  }
}
