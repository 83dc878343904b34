// SPDX-License-Identifier: Apache-2.0

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** One reading of the whole topic. */
record Pass(String brokers, String topic, int partitions, String caFile, int consumers) {
  /** What a consumer needs beyond its defaults, with a new group id. */
  Map<String, String> properties() {
    var all = new HashMap<String, String>();
    all.put("bootstrap.servers", brokers);
    all.put("group.id", "bench-" + UUID.randomUUID());
    all.put("auto.offset.reset", "earliest");
    if (!caFile.isEmpty()) {
      all.put("security.protocol", "SSL");
      all.put("ssl.truststore.type", "PEM");
      all.put("ssl.truststore.location", caFile);
    }
    return all;
  }

  Set<TopicPartition> shareOf(int consumer) {
    return IntStream.range(0, partitions)
        .filter(partition -> partition % consumers == consumer)
        .mapToObj(partition -> new TopicPartition(topic, partition))
        .collect(Collectors.toSet());
  }
}
