// SPDX-License-Identifier: Apache-2.0

import java.time.Duration;
import java.util.HashMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Kafka's own client in a poll loop, with automatic commits. */
final class JavaPeer {
  static void read(Pass pass) throws InterruptedException {
    var loops = IntStream.range(0, pass.consumers()).mapToObj(index -> new Thread(() -> loop(pass, index))).toList();
    loops.forEach(Thread::start);
    Tally.await();
    for (var loop : loops)
      loop.join();
  }

  private static void loop(Pass pass, int index) {
    var properties = new HashMap<String, Object>(pass.properties());
    try (var client = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      client.assign(pass.shareOf(index));
      for (int open = client.assignment().size(); open > 0;) {
        for (var next : client.poll(Duration.ofSeconds(1))) {
          if (Tally.add(next.partition(), next.offset(), next.key(), next.value()))
            open--;
        }
      }
    }
  }
}
