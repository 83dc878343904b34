// SPDX-License-Identifier: Apache-2.0

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;

/** The events of bench/nexmark/events.hpp and the values of its queries. Flink takes each class as a POJO. */
public final class Nexmark {
  static final Duration MAX_DELAY = Duration.ofSeconds(4);
  static final Duration WINDOW = Duration.ofSeconds(10);
  static final Duration HOP = Duration.ofSeconds(2);
  private static final Set<String> WANTED_STATES = Set.of("OR", "ID", "CA");

  public static final class Person {
    public long id, time;
    public String name, email, card, city, state;
    public byte[] extra;

    static Person read(ByteBuffer in) {
      var next = new Person();
      next.id = in.getLong();
      next.time = in.getLong();
      next.name = text(in);
      next.email = text(in);
      next.card = text(in);
      next.city = text(in);
      next.state = text(in);
      next.extra = bytes(in);
      return next;
    }

    boolean isWanted() { return WANTED_STATES.contains(state); }

    /** What q3 gives of a seller. */
    byte[] address() { return texts(name, city, state); }
  }

  public static final class Auction {
    public long id, time, seller, category, initialBid, reserve, expires;
    public String item, description;
    public byte[] extra;

    static Auction read(ByteBuffer in) {
      var next = new Auction();
      next.id = in.getLong();
      next.time = in.getLong();
      next.seller = in.getLong();
      next.category = in.getLong();
      next.initialBid = in.getLong();
      next.reserve = in.getLong();
      next.expires = in.getLong();
      next.item = text(in);
      next.description = text(in);
      next.extra = bytes(in);
      return next;
    }

    boolean isWanted() { return category == 10; }

    byte[] encoded() {
      var out = ByteBuffer.allocate(62 + item.length() + description.length() + extra.length);
      out.putLong(id).putLong(time).putLong(seller).putLong(category).putLong(initialBid).putLong(reserve);
      return put(put(put(out.putLong(expires), item), description), extra).array();
    }
  }

  public static final class Bid {
    public long auction, time, bidder, price;
    public byte[] extra;

    static Bid read(ByteBuffer in) {
      var next = new Bid();
      next.auction = in.getLong();
      next.time = in.getLong();
      next.bidder = in.getLong();
      next.price = in.getLong();
      next.extra = bytes(in);
      return next;
    }

    byte[] encoded() {
      var out = ByteBuffer.allocate(34 + extra.length);
      return put(out.putLong(auction).putLong(time).putLong(bidder).putLong(price), extra).array();
    }
  }

  /** What may lead a window: an auction with its count of bids in q5, and a bid with its price in q7. */
  public static final class Candidate {
    public long score, auction, bidder;

    static Candidate of(long score, long auction, long bidder) {
      var next = new Candidate();
      next.score = score;
      next.auction = auction;
      next.bidder = bidder;
      return next;
    }

    static Candidate read(ByteBuffer in) { return of(in.getLong(), in.getLong(), in.getLong()); }

    Candidate max(Candidate other) {
      if (score != other.score)
        return score > other.score ? this : other;
      if (auction != other.auction)
        return auction > other.auction ? this : other;
      return bidder > other.bidder ? this : other;
    }

    byte[] encoded() { return numbers(score, auction, bidder); }
  }

  /** What a person has done in a window of q8. The name is empty unless the person has joined in it. */
  public static final class Activity {
    public long hasSold;
    public String name = "";

    static Activity of(long hasSold, String name) {
      var next = new Activity();
      next.hasSold = hasSold;
      next.name = name;
      return next;
    }

    static Activity read(ByteBuffer in) { return of(in.getLong(), text(in)); }

    Activity plus(Activity other) { return of(hasSold | other.hasSold, name.isEmpty() ? other.name : name); }

    boolean isNewSeller() { return hasSold != 0 && !name.isEmpty(); }

    byte[] encoded() { return put(ByteBuffer.allocate(10 + name.length()).putLong(hasSold), name).array(); }
  }

  /** A result of q20. */
  static byte[] joined(Bid bid, Auction auction) {
    byte[] first = bid.encoded(), second = auction.encoded();
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  static byte[] numbers(long... all) {
    var out = ByteBuffer.allocate(8 * all.length);
    for (long next : all)
      out.putLong(next);
    return out.array();
  }

  static byte[] texts(String... all) {
    int size = 0;
    for (var next : all)
      size += 2 + next.length();
    var out = ByteBuffer.allocate(size);
    for (var next : all)
      put(out, next);
    return out.array();
  }

  private static byte[] bytes(ByteBuffer in) {
    var field = new byte[in.getShort()];
    in.get(field);
    return field;
  }

  /** All text is ASCII, which this charset copies without a look at it. */
  private static String text(ByteBuffer in) {
    int size = in.getShort();
    var field = new String(in.array(), in.position(), size, StandardCharsets.ISO_8859_1);
    in.position(in.position() + size);
    return field;
  }

  private static ByteBuffer put(ByteBuffer out, byte[] field) { return out.putShort((short)field.length).put(field); }

  private static ByteBuffer put(ByteBuffer out, String field) {
    return put(out, field.getBytes(StandardCharsets.ISO_8859_1));
  }
}
