// SPDX-License-Identifier: Apache-2.0

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The queries of bench/nexmark/expected.cpp on Flink's DataStream API. Each result is a key and a value. */
final class FlinkNexmark {
  private static final TypeInformation<byte[]> BYTES = TypeInformation.of(byte[].class);
  private static final TypeInformation<Tuple2<byte[], byte[]>> RESULT = Types.TUPLE(BYTES, BYTES);
  private static final TypeInformation<Nexmark.Candidate> CANDIDATE = Types.POJO(Nexmark.Candidate.class);
  private static final TypeInformation<Tuple2<Long, Nexmark.Candidate>> BY_WINDOW = Types.TUPLE(Types.LONG, CANDIDATE);

  private interface Reader<T> extends Serializable {
    T read(ByteBuffer in);
  }

  private static final class Decoder<T> extends AbstractDeserializationSchema<T> {
    private final Reader<T> reader;

    Decoder(Class<T> type, Reader<T> reader) {
      super(Types.POJO(type));
      this.reader = reader;
    }

    @Override
    public T deserialize(byte[] value) {
      return reader.read(NexmarkJob.event(value));
    }
  }

  private final NexmarkJob job;
  private final StreamExecutionEnvironment environment;

  private FlinkNexmark(NexmarkJob job) {
    this.job = job;
    var settings = FlinkPeer.settings(Path.of(job.folder()), job.isOnDisk());
    settings.put("execution.checkpointing.interval", job.periodMs() + "ms");
    settings.put("pipeline.generic-types", "false"); // A type that would need Kryo is then an error.
    settings.put("restart-strategy.type", "none");
    environment = StreamExecutionEnvironment.createLocalEnvironment(job.threads(), Configuration.fromMap(settings));
  }

  private <T> DataStream<T> events(String topic, Class<T> type, Reader<T> reader) {
    var source = KafkaSource.<T>builder()
                     .setBootstrapServers(job.brokers())
                     .setGroupId(job.group())
                     .setTopics(topic)
                     .setValueOnlyDeserializer(new Decoder<>(type, reader))
                     .build();
    return environment.fromSource(source, WatermarkStrategy.forBoundedOutOfOrderness(Nexmark.MAX_DELAY), topic);
  }

  private DataStream<Nexmark.Person> persons() {
    return events(job.persons(), Nexmark.Person.class, Nexmark.Person::read);
  }

  private DataStream<Nexmark.Auction> auctions() {
    return events(job.auctions(), Nexmark.Auction.class, Nexmark.Auction::read);
  }

  private DataStream<Nexmark.Bid> bids() { return events(job.bids(), Nexmark.Bid.class, Nexmark.Bid::read); }

  /** Keys a stream by its topic's key. The other engines need no shuffle for that, and one subtask needs none. */
  private <T> KeyedStream<T, Long> byTopicKey(DataStream<T> stream, KeySelector<T, Long> key) {
    return job.threads() == 1 ? DataStreamUtils.reinterpretAsKeyedStream(stream, key, Types.LONG)
                              : stream.keyBy(key, Types.LONG);
  }

  /** The second level of q5 and q7. The candidates of a window all have its last millisecond as their time. */
  private static DataStream<Tuple2<byte[], byte[]>> leaders(DataStream<Tuple2<Long, Nexmark.Candidate>> candidates,
                                                            Duration hop) {
    return candidates.keyBy(next -> next.f0, Types.LONG)
        .window(TumblingEventTimeWindows.of(hop))
        .reduce((best, next) -> Tuple2.of(best.f0, best.f1.max(next.f1)))
        .map(best -> Tuple2.of(Nexmark.numbers(best.f0), best.f1.encoded()), RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> q3() {
    TypeInformation<Tuple2<Long, byte[]>> seller = Types.TUPLE(Types.LONG, BYTES);
    TypeInformation<Tuple2<Long, Long>> offer = Types.TUPLE(Types.LONG, Types.LONG);
    var sellers = persons().filter(Nexmark.Person::isWanted).map(next -> Tuple2.of(next.id, next.address()), seller);
    var offers = auctions().filter(Nexmark.Auction::isWanted).map(next -> Tuple2.of(next.seller, next.id), offer);
    return byTopicKey(sellers, next -> next.f0)
        .connect(offers.keyBy(next -> next.f0, Types.LONG))
        .process(new FlinkFunctions.Join<>(seller, offer, (one, next) -> Tuple2.of(Nexmark.numbers(next.f1), one.f1)),
                 RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> q5() {
    var counts = byTopicKey(bids().map(next -> next.auction, Types.LONG), auction -> auction)
                     .window(SlidingEventTimeWindows.of(Nexmark.WINDOW, Nexmark.HOP))
                     .aggregate(new FlinkFunctions.Count(), FlinkNexmark::emitCount, Types.LONG, BY_WINDOW);
    return leaders(counts, Nexmark.HOP);
  }

  private static void emitCount(Long auction, TimeWindow window, Iterable<Long> count,
                                Collector<Tuple2<Long, Nexmark.Candidate>> out) {
    out.collect(Tuple2.of(window.getStart(), Nexmark.Candidate.of(count.iterator().next(), auction, 0)));
  }

  private DataStream<Tuple2<byte[], byte[]>> q7() {
    var prices = bids().map(next -> Nexmark.Candidate.of(next.price, next.auction, next.bidder), CANDIDATE);
    var highest = byTopicKey(prices, next -> next.auction)
                      .window(TumblingEventTimeWindows.of(Nexmark.WINDOW))
                      .reduce(Nexmark.Candidate::max, FlinkNexmark::emitHighest, BY_WINDOW);
    return leaders(highest, Nexmark.WINDOW);
  }

  private static void emitHighest(Long auction, TimeWindow window, Iterable<Nexmark.Candidate> best,
                                  Collector<Tuple2<Long, Nexmark.Candidate>> out) {
    out.collect(Tuple2.of(window.getStart(), best.iterator().next()));
  }

  private DataStream<Tuple2<byte[], byte[]>> q8() {
    TypeInformation<Tuple2<Long, Nexmark.Activity>> type = Types.TUPLE(Types.LONG, Types.POJO(Nexmark.Activity.class));
    var joined = persons().map(next -> Tuple2.of(next.id, Nexmark.Activity.of(0, next.name)), type);
    var sold = auctions().map(next -> Tuple2.of(next.seller, Nexmark.Activity.of(1, "")), type);
    return joined.union(sold)
        .keyBy(next -> next.f0, Types.LONG)
        .window(TumblingEventTimeWindows.of(Nexmark.WINDOW))
        .reduce((sum, next) -> Tuple2.of(sum.f0, sum.f1.plus(next.f1)), FlinkNexmark::emitNewSeller, RESULT);
  }

  private static void emitNewSeller(Long person, TimeWindow window, Iterable<Tuple2<Long, Nexmark.Activity>> sum,
                                    Collector<Tuple2<byte[], byte[]>> out) {
    var activity = sum.iterator().next().f1;
    if (activity.isNewSeller())
      out.collect(Tuple2.of(Nexmark.numbers(person, window.getStart()), Nexmark.texts(activity.name)));
  }

  private DataStream<Tuple2<byte[], byte[]>> q11() {
    return bids()
        .map(next -> next.bidder, Types.LONG)
        .keyBy(bidder -> bidder, Types.LONG)
        .window(EventTimeSessionWindows.withGap(Nexmark.WINDOW))
        .aggregate(new FlinkFunctions.Count(), FlinkNexmark::emitSession, Types.LONG, RESULT);
  }

  /** Flink's sessions end one gap after their last record. */
  private static void emitSession(Long bidder, TimeWindow window, Iterable<Long> count,
                                  Collector<Tuple2<byte[], byte[]>> out) {
    out.collect(Tuple2.of(Nexmark.numbers(bidder, window.getStart(), window.getEnd() - Nexmark.WINDOW.toMillis()),
                          Nexmark.numbers(count.iterator().next())));
  }

  private DataStream<Tuple2<byte[], byte[]>> q20() {
    var join = new FlinkFunctions.Join<>(Types.POJO(Nexmark.Auction.class), Types.POJO(Nexmark.Bid.class),
                                         (lot, bid) -> Tuple2.of(Nexmark.numbers(lot.id), Nexmark.joined(bid, lot)));
    return byTopicKey(auctions().filter(Nexmark.Auction::isWanted), next -> next.id)
        .connect(byTopicKey(bids(), next -> next.auction))
        .process(join, RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> results() {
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

  static AutoCloseable start(NexmarkJob job) throws Exception {
    var queries = new FlinkNexmark(job);
    var output = job.output();
    queries.results().sinkTo(
        KafkaSink.<Tuple2<byte[], byte[]>>builder()
            .setBootstrapServers(job.brokers())
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(job.group())
            .setProperty("transaction.timeout.ms", "600000") // Flink's default is more than brokers allow.
            .setProperty("batch.size", String.valueOf(NexmarkJob.BATCH_BYTES))
            .setRecordSerializer((next, context, time) -> new ProducerRecord<>(output, next.f0, next.f1))
            .build());
    var running = queries.environment.executeAsync();
    var isStopping = new AtomicBoolean();
    var ended = running.getJobExecutionResult().exceptionally(cause -> {
      if (!isStopping.get())
        NexmarkJob.fail(cause);
      return null;
    });
    return () -> {
      isStopping.set(true);
      running.cancel().join();
      ended.join();
    };
  }
}
