// SPDX-License-Identifier: Apache-2.0

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes with Kafka's own client. ../writer.hpp describes the commands. */
public final class Writer {
  private static byte[] bytes(String field) {
    return field.equals("-") ? null : HexFormat.of().parseHex(field.substring(1));
  }

  private static KafkaProducer<byte[], byte[]> open(String brokers, String name, String codec, boolean transactional) {
    Map<String, Object> properties = new HashMap<>();
    properties.put("bootstrap.servers", brokers);
    properties.put("compression.type", codec);
    properties.put("enable.idempotence", true);
    properties.put("linger.ms", 30_000); // Only the flush sends a batch.
    properties.put("batch.size", 4_000_000);
    properties.put("max.request.size", 16_000_000);
    if (transactional)
      properties.put("transactional.id", name);
    var producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    if (transactional)
      producer.initTransactions();
    return producer;
  }

  private static void write(KafkaProducer<byte[], byte[]> producer, String[] words) throws Exception {
    var results = new ArrayList<Future<RecordMetadata>>();
    for (int word = 3; word < words.length; ++word) {
      String[] fields = words[word].split(",");
      var next = new ProducerRecord<>(words[2], 0, Long.valueOf(fields[0]), bytes(fields[1]), bytes(fields[2]));
      for (int field = 3; field < fields.length; field += 2)
        next.headers().add(new String(bytes(fields[field]), StandardCharsets.UTF_8), bytes(fields[field + 1]));
      results.add(producer.send(next));
    }
    producer.flush();
    for (var result : results)
      result.get();
  }

  public static void main(String[] arguments) throws Exception {
    var producers = new HashMap<String, KafkaProducer<byte[], byte[]>>();
    var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line; (line = commands.readLine()) != null;) {
      String[] words = line.split(" ");
      var producer = producers.get(words[1]);
      switch (words[0]) {
        case "open" -> producers.put(words[1], open(arguments[0], words[1], words[2], !words[3].equals("plain")));
        case "write" -> write(producer, words);
        case "begin" -> producer.beginTransaction();
        case "commit" -> producer.commitTransaction();
        case "abort" -> producer.abortTransaction();
        default -> throw new IllegalArgumentException("unknown command " + words[0]);
      }
      System.out.println("done");
    }
  }
}
