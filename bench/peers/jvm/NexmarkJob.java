// SPDX-License-Identifier: Apache-2.0

import java.nio.ByteBuffer;
import java.util.Scanner;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One run of a query. The program is an engine of the kind that bench/nexmark/job.hpp describes.
 *
 * <pre>NexmarkJob flink|streams</pre>
 */
public record NexmarkJob(String query, String brokers, String persons, String auctions, String bids, String output,
                         String group, boolean isOnDisk, int threads, long periodMs, String folder) {
  /** Java's default of 16 KiB would cost the peers many more requests than Weir makes. */
  static final int BATCH_BYTES = 256 << 10;

  private static final AtomicBoolean hasBegun = new AtomicBoolean();

  /** Every event is decoded from this, so that the first one starts the clock. */
  static ByteBuffer event(byte[] value) {
    if (!hasBegun.get() && !hasBegun.getAndSet(true))
      System.out.println("first");
    return ByteBuffer.wrap(value);
  }

  /** Ends the process, whose other threads would keep the benchmark waiting. */
  static void fail(Throwable cause) {
    cause.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  public static void main(String[] words) {
    try {
      for (var in = new Scanner(System.in); in.hasNext();) {
        var job = new NexmarkJob(in.next(), in.next(), in.next(), in.next(), in.next(), in.next(), in.next(),
                                 in.nextBoolean(), in.nextInt(), in.nextLong(), in.nextLine().strip());
        hasBegun.set(false);
        var running = words[0].equals("flink") ? FlinkNexmark.start(job) : StreamsNexmark.start(job);
        in.next("stop");
        running.close();
        System.out.println("closed 0");
      }
    } catch (Exception thrown) {
      fail(thrown);
    }
    System.exit(0);
  }
}
