// SPDX-License-Identifier: Apache-2.0

import java.util.Scanner;

/**
 * The peers on the JVM, as readers of the kind that bench/reader.hpp describes.
 *
 * <pre>Peer java[-avro]|pekko|flink[-disk]|streams[-disk] BROKERS TOPIC PARTITIONS RECORDS_IN_EACH CA_FILE</pre>
 */
public final class Peer {
  public static void main(String[] words) throws Exception {
    for (var input = new Scanner(System.in); input.hasNextInt();) {
      var pass = new Pass(words[1], words[2], Integer.parseInt(words[3]), words[5], input.nextInt());
      Tally.reset(pass.partitions(), Long.parseLong(words[4]));
      switch (words[0]) {
        case "java" -> JavaPeer.read(pass, () -> Tally::weight);
        case "java-avro" -> JavaPeer.read(pass, AvroPeer::new);
        case "pekko" -> PekkoPeer.read(pass);
        case "flink" -> FlinkPeer.read(pass, false);
        case "flink-disk" -> FlinkPeer.read(pass, true);
        case "streams" -> StreamsPeer.read(pass, false);
        case "streams-disk" -> StreamsPeer.read(pass, true);
        default -> throw new IllegalArgumentException("no such reader: " + words[0]);
      }
      System.out.println("closed");
    }
    System.exit(0);
  }
}
