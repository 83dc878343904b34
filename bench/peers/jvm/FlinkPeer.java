// SPDX-License-Identifier: Apache-2.0

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Flink counts by key on its heap or in RocksDB, and checkpoints to disk each second. It reuses objects and does not
 * shuffle, since Weir does not either: each consumer is a chain of parallelism 1 with its own partitions.
 */
public final class FlinkPeer {
  public static final class Event {
    public String key;
    public int partition;
    public long offset;
    public byte[] value;
  }

  static final class Decoder implements KafkaRecordDeserializationSchema<Event> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> raw, Collector<Event> out) {
      var next = new Event();
      next.key = new String(raw.key(), StandardCharsets.UTF_8);
      next.partition = raw.partition();
      next.offset = raw.offset();
      next.value = raw.value();
      out.collect(next);
    }

    @Override
    public TypeInformation<Event> getProducedType() {
      return TypeInformation.of(Event.class);
    }
  }

  static final class Counter extends KeyedProcessFunction<String, Event, Long> {
    private transient ValueState<Long> counts;

    @Override
    public void open(OpenContext context) {
      counts = getRuntimeContext().getState(new ValueStateDescriptor<>("counts", Long.class));
    }

    @Override
    public void processElement(Event next, Context context, Collector<Long> out) throws Exception {
      var before = counts.value();
      counts.update(before == null ? 1 : before + 1);
      Tally.add(next.partition, next.offset, next.key, next.value);
    }
  }

  static Map<String, String> settings(Path folder, boolean isOnDisk) {
    var settings = new HashMap<>(Map.of("execution.checkpointing.interval", "1s", "execution.checkpointing.dir",
                                        folder.toUri().toString(), "io.tmp.dirs", folder.toString(),
                                        "pipeline.object-reuse", "true", "jobmanager.bind-host", "127.0.0.1",
                                        "taskmanager.bind-host", "127.0.0.1", "rest.bind-address", "127.0.0.1"));
    // The memory is a region's default state_memory. Whole filters would not fit into it, and be read for each key.
    if (isOnDisk)
      settings.putAll(Map.of("state.backend.type", "rocksdb", "execution.checkpointing.incremental", "true",
                             "state.backend.rocksdb.memory.fixed-per-slot", "256m",
                             "state.backend.rocksdb.use-bloom-filter", "true",
                             "state.backend.rocksdb.memory.partitioned-index-filters", "true"));
    return settings;
  }

  static void read(Pass pass, boolean isOnDisk) throws Exception {
    var folder = Files.createTempDirectory("weir-flink");
    var settings = Configuration.fromMap(settings(folder, isOnDisk));
    var environment = StreamExecutionEnvironment.createLocalEnvironment(1, settings);
    for (int index = 0; index < pass.consumers(); index++) {
      var properties = new Properties();
      properties.putAll(pass.properties());
      var source = KafkaSource.<Event>builder()
                       .setProperties(properties)
                       .setPartitions(pass.shareOf(index))
                       .setDeserializer(new Decoder())
                       .build();
      var events = environment.fromSource(source, WatermarkStrategy.noWatermarks(), "share " + index);
      DataStreamUtils.reinterpretAsKeyedStream(events, next -> next.key).process(new Counter());
    }
    var job = environment.executeAsync();
    Tally.await();
    job.cancel().join();
    job.getJobExecutionResult().exceptionally(cancellation -> null).join();
    FileUtils.deleteDirectoryQuietly(folder.toFile());
  }
}
