// SPDX-License-Identifier: Apache-2.0

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * The queries of bench/nexmark/expected.cpp on Kafka Streams.
 *
 * <p>No watermark crosses a repartition topic, so one task that is ahead would close the windows of all the others. The
 * windows behind such a topic therefore never close, and the aggregates write updates, of which their caches let about
 * one for each key and commit through. The benchmark takes the last update of each key.
 */
final class StreamsNexmark {
  private static final Duration ENDLESS_GRACE = Duration.ofDays(3650);
  private static final Serde<Long> LONG = Serdes.Long();
  private static final Serde<byte[]> BYTES = Serdes.ByteArray();
  private static final Serde<Nexmark.Candidate> CANDIDATE = serde(Nexmark.Candidate::encoded, Nexmark.Candidate::read);
  private static final Serde<Nexmark.Activity> ACTIVITY = serde(Nexmark.Activity::encoded, Nexmark.Activity::read);

  private final NexmarkJob job;
  private final StreamsBuilder topology = new StreamsBuilder();

  private StreamsNexmark(NexmarkJob job) { this.job = job; }

  private static <T> Serde<T> serde(Function<T, byte[]> write, Function<ByteBuffer, T> read) {
    return Serdes.serdeFrom((topic, value)
                                -> value == null ? null : write.apply(value),
                            (topic, bytes) -> bytes == null ? null : read.apply(ByteBuffer.wrap(bytes)));
  }

  /** Leaves out the closing records, whose own windows would show among the updates. */
  private <T> KStream<Long, T> events(String topic, Function<ByteBuffer, T> read) {
    return topology.stream(topic, Consumed.with(LONG, BYTES))
        .filter((key, value) -> key >= 0)
        .mapValues(value -> read.apply(NexmarkJob.event(value)));
  }

  private KStream<Long, Nexmark.Person> persons() { return events(job.persons(), Nexmark.Person::read); }

  private KStream<Long, Nexmark.Auction> auctions() { return events(job.auctions(), Nexmark.Auction::read); }

  private KStream<Long, Nexmark.Bid> bids() { return events(job.bids(), Nexmark.Bid::read); }

  /** The second level of q5 and q7. A candidate's score only rises, so the best update is the best final one. */
  private static KStream<byte[], byte[]> leaders(KStream<Windowed<Long>, Nexmark.Candidate> candidates) {
    return candidates.groupBy((key, next) -> key.window().start(), Grouped.with(LONG, CANDIDATE))
        .reduce(Nexmark.Candidate::max)
        .toStream()
        .map((start, best) -> KeyValue.pair(Nexmark.numbers(start), best.encoded()));
  }

  private KStream<byte[], byte[]> q3() {
    var sellers = persons().filter((id, next) -> next.isWanted()).mapValues(Nexmark.Person::address);
    var offers = auctions()
                     .filter((id, next) -> next.isWanted())
                     .map((id, next) -> KeyValue.pair(next.seller, id))
                     .repartition(Repartitioned.with(LONG, LONG));
    return new StreamsJoin<>(BYTES, LONG, (address, auction) -> KeyValue.pair(Nexmark.numbers(auction), address))
        .apply(topology, job.isOnDisk(), sellers, offers);
  }

  private KStream<byte[], byte[]> q5() {
    return leaders(bids()
                       .groupByKey()
                       .windowedBy(TimeWindows.ofSizeAndGrace(Nexmark.WINDOW, Nexmark.MAX_DELAY).advanceBy(Nexmark.HOP))
                       .count()
                       .toStream()
                       .mapValues((key, count) -> Nexmark.Candidate.of(count, key.key(), 0)));
  }

  private KStream<byte[], byte[]> q7() {
    return leaders(bids()
                       .mapValues(next -> Nexmark.Candidate.of(next.price, next.auction, next.bidder))
                       .groupByKey(Grouped.with(LONG, CANDIDATE))
                       .windowedBy(TimeWindows.ofSizeAndGrace(Nexmark.WINDOW, Nexmark.MAX_DELAY))
                       .reduce(Nexmark.Candidate::max)
                       .toStream());
  }

  private KStream<byte[], byte[]> q8() {
    var sold = auctions()
                   .map((id, next) -> KeyValue.pair(next.seller, Nexmark.Activity.of(1, "")))
                   .repartition(Repartitioned.with(LONG, ACTIVITY));
    return persons()
        .mapValues(next -> Nexmark.Activity.of(0, next.name))
        .merge(sold)
        .groupByKey(Grouped.with(LONG, ACTIVITY))
        .windowedBy(TimeWindows.ofSizeAndGrace(Nexmark.WINDOW, ENDLESS_GRACE))
        .reduce(Nexmark.Activity::plus)
        .toStream()
        .filter((key, sum) -> sum.isNewSeller())
        .map((key, sum) -> KeyValue.pair(Nexmark.numbers(key.key(), key.window().start()), Nexmark.texts(sum.name)));
  }

  /** A session that has grown or merged is deleted with a null value. */
  private KStream<byte[], byte[]> q11() {
    var nothing = new byte[0];
    return bids()
        .map((auction, next) -> KeyValue.pair(next.bidder, nothing))
        .groupByKey(Grouped.with(LONG, BYTES))
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(Nexmark.WINDOW, ENDLESS_GRACE))
        .count()
        .toStream()
        .map(StreamsNexmark::sessionResult);
  }

  private static KeyValue<byte[], byte[]> sessionResult(Windowed<Long> key, Long count) {
    return KeyValue.pair(Nexmark.numbers(key.key(), key.window().start(), key.window().end()),
                         count == null ? null : Nexmark.numbers(count));
  }

  private KStream<byte[], byte[]> q20() {
    return new StreamsJoin<>(serde(Nexmark.Auction::encoded, Nexmark.Auction::read),
                             serde(Nexmark.Bid::encoded, Nexmark.Bid::read),
                             (lot, bid) -> KeyValue.pair(Nexmark.numbers(lot.id), Nexmark.joined(bid, lot)))
        .apply(topology, job.isOnDisk(), auctions().filter((id, next) -> next.isWanted()), bids());
  }

  private KStream<byte[], byte[]> results() {
    return switch (job.query()) {
      case "q3" -> q3();
      case "q5" -> q5();
      case "q7" -> q7();
      case "q8" -> q8();
      case "q11" -> q11();
      case "q20" -> q20();
      default -> throw new IllegalArgumentException("no such query: " + job.query());
    };
  }

  static AutoCloseable start(NexmarkJob job) {
    // The session store in memory visits the sessions of all keys for each record, and is much slower than RocksDB.
    boolean isOnDisk = job.isOnDisk() || job.query().equals("q11");
    var properties = StreamsPeer.settings(job.group(), job.threads(), Path.of(job.folder()), isOnDisk);
    properties.put("bootstrap.servers", job.brokers());
    properties.put("commit.interval.ms", job.periodMs());
    properties.put("dsl.store.suppliers.class", isOnDisk ? BuiltInDslStoreSuppliers.RocksDBDslStoreSuppliers.class
                                                         : BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
    properties.put("statestore.cache.max.bytes", StreamsPeer.BoundedMemory.THIRD);
    properties.put("producer.batch.size", NexmarkJob.BATCH_BYTES);
    properties.put("producer.transaction.timeout.ms", 600_000); // A slow commit would otherwise restart the tasks.
    var queries = new StreamsNexmark(job);
    queries.results().to(job.output(), Produced.with(BYTES, BYTES));
    var streams = new KafkaStreams(queries.topology.build(), properties);
    streams.setUncaughtExceptionHandler(cause -> {
      NexmarkJob.fail(cause);
      return null;
    });
    streams.start();
    return streams;
  }
}
