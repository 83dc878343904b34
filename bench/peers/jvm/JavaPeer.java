// SPDX-License-Identifier: Apache-2.0

import java.time.Duration;
import java.util.HashMap;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Kafka's own client in a poll loop, with automatic commits. */
final class JavaPeer {
  /** `weighing` gives each consumer the function for a value's weight in the checksum. */
  static void read(Pass pass, Supplier<ToIntFunction<byte[]>> weighing) throws InterruptedException {
    var loops = IntStream.range(0, pass.consumers())
                    .mapToObj(index -> new Thread(() -> loop(pass, index, weighing.get())))
                    .toList();
    loops.forEach(Thread::start);
    Tally.await();
    for (var loop : loops)
      loop.join();
  }

  private static void loop(Pass pass, int index, ToIntFunction<byte[]> weight) {
    var properties = new HashMap<String, Object>(pass.properties());
    try (var client = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      client.assign(pass.shareOf(index));
      for (int open = client.assignment().size(); open > 0;) {
        for (var next : client.poll(Duration.ofSeconds(1))) {
          if (Tally.add(next.partition(), next.offset(), Tally.weight(next.key()) + weight.applyAsInt(next.value())))
            open--;
        }
      }
    }
  }
}
