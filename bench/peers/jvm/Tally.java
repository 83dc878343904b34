// SPDX-License-Identifier: Apache-2.0

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Sums a checksum, and says when the first and the last record pass. Each partition belongs to one thread. It is
 * static, because Flink copies the functions that it is given.
 */
final class Tally {
  /** Keeps two partitions' sums out of one cache line. */
  private static final int STRIDE = 16;

  private static final AtomicBoolean hasBegun = new AtomicBoolean();
  private static long[] sums;
  private static long last;
  private static CountDownLatch open;

  static void reset(int partitions, long records) {
    hasBegun.set(false);
    sums = new long[partitions * STRIDE];
    last = records - 1;
    open = new CountDownLatch(partitions);
  }

  /** Returns whether the partition has ended. bench/tally.hpp defines the checksum; all bytes are ASCII. */
  static boolean add(int partition, long offset, byte[] key, byte[] value) {
    return add(partition, offset, weight(key) + weight(value));
  }

  static boolean add(int partition, long offset, String key, byte[] value) {
    return add(partition, offset, key.length() + key.charAt(0) + key.charAt(key.length() - 1) + weight(value));
  }

  static int weight(byte[] field) { return field.length + field[0] + field[field.length - 1]; }

  static boolean add(int partition, long offset, int weight) {
    sums[partition * STRIDE] += (offset + partition + 1) * weight;
    if (offset == 0 && !hasBegun.getAndSet(true))
      System.out.println("first");
    if (offset == last)
      open.countDown();
    return offset == last;
  }

  static void await() throws InterruptedException {
    open.await();
    System.out.println("last " + Arrays.stream(sums).sum());
  }
}
