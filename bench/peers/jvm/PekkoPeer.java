// SPDX-License-Identifier: Apache-2.0

import com.typesafe.config.ConfigFactory;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.kafka.CommitterSettings;
import org.apache.pekko.kafka.ConsumerSettings;
import org.apache.pekko.kafka.Subscriptions;
import org.apache.pekko.kafka.javadsl.Committer;
import org.apache.pekko.kafka.javadsl.Consumer;

/** Pekko Connectors Kafka, which commits after processing with its default committer. */
final class PekkoPeer {
  private static final ActorSystem system =
      ActorSystem.create("peer", ConfigFactory.parseString("pekko.loglevel = ERROR"));

  static void read(Pass pass) throws InterruptedException {
    var streams = IntStream.range(0, pass.consumers()).mapToObj(index -> start(pass, index)).toList();
    Tally.await();
    for (var stream : streams)
      stream.drainAndShutdown(system.dispatcher()).toCompletableFuture().join();
  }

  private static Consumer.DrainingControl<Done> start(Pass pass, int index) {
    var settings = ConsumerSettings.create(system, new ByteArrayDeserializer(), new ByteArrayDeserializer())
                       .withProperties(pass.properties())
                       .withStopTimeout(Duration.ZERO);
    return Consumer.committableSource(settings, Subscriptions.assignment(pass.shareOf(index)))
        .map(message -> {
          var next = message.record();
          Tally.add(next.partition(), next.offset(), next.key(), next.value());
          return message.committableOffset();
        })
        .toMat(Committer.sink(CommitterSettings.create(system)), Consumer::createDrainingControl)
        .run(system);
  }
}
