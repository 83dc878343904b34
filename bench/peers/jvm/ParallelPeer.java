// SPDX-License-Identifier: Apache-2.0

import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.util.HashMap;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Confluent's parallel-consumer in key order, with the handler of bench/wide_pools.cpp. For each line of its input, it
 * reads the topic, and prints the records a second and the CPU seconds for a record.
 *
 * <pre>ParallelPeer BROKERS TOPIC RECORDS</pre>
 */
public final class ParallelPeer {
  private static final int WORKERS = 1000;
  private static final int KEYS = 10_000;

  private final long records;
  private final AtomicBoolean hasBegun = new AtomicBoolean();
  private final AtomicLongArray doneByKey = new AtomicLongArray(KEYS);
  private final AtomicLong done = new AtomicLong();
  private final CompletableFuture<String> figures = new CompletableFuture<>();
  private volatile long begun;
  private volatile long cpuBefore;

  private ParallelPeer(long records) { this.records = records; }

  public static void main(String[] words) {
    try {
      for (var input = new Scanner(System.in); input.hasNextLine(); input.nextLine())
        System.out.println(new ParallelPeer(Long.parseLong(words[2])).read(new Pass(words[0], words[1], 1, "", 1)));
    } catch (Exception problem) {
      problem.printStackTrace();
    }
    System.exit(0);
  }

  private String read(Pass pass) throws Exception {
    var properties = new HashMap<String, Object>(pass.properties());
    properties.put("enable.auto.commit", "false");
    properties.put("max.poll.records", 5000);
    var options = ParallelConsumerOptions.<String, String>builder()
                      .consumer(new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer()))
                      .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                      .maxConcurrency(WORKERS)
                      .messageBufferSize(20_000)
                      .ignoreReflectiveAccessExceptionsForAutoCommitDisabledCheck(true)
                      .build();
    try (var processor = ParallelStreamProcessor.createEosStreamProcessor(options)) {
      processor.subscribe(List.of(pass.topic()));
      processor.poll(context -> handle(context.offset()));
      return figures.get(10, TimeUnit.MINUTES);
    }
  }

  private void handle(long offset) {
    if (!hasBegun.get() && !hasBegun.getAndSet(true)) {
      begun = System.nanoTime();
      cpuBefore = cpuNanos();
    }
    try {
      Thread.sleep(10);
    } catch (InterruptedException problem) {
      figures.completeExceptionally(problem);
    }
    if (doneByKey.getAndIncrement((int)(offset % KEYS)) != offset / KEYS)
      figures.completeExceptionally(new IllegalStateException("the offset " + offset + " is out of order"));
    if (done.incrementAndGet() == records)
      figures.complete(records * 1e9 / (System.nanoTime() - begun) + " " + (cpuNanos() - cpuBefore) / 1e9 / records);
  }

  private static long cpuNanos() { return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos(); }
}
