// SPDX-License-Identifier: Apache-2.0

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** One stage with its settings, the stages behind it, and the records of its inputs. A seed decides all of them. */
final class Case {
  /** A value is one letter that no other record of the case has, or null. */
  record Entry(String key, long time, String value) {
    @Override
    public String toString() {
      return key + ":" + time + ":" + (value == null ? "_" : value);
    }
  }

  static final class Input {
    final String topic;
    final List<Entry> entries = new ArrayList<>();
    long highest = START;

    Input(String topic) { this.topic = topic; }

    /**
     * Whether an update is older than a delete that one of the two has forgotten. Weir does that after the history, and
     * Streams if the delete replaced a value of the same time.
     */
    boolean undoesDelete(Entry next, long history) {
      var later = entries.stream().filter(old -> old.key().equals(next.key()) && old.time() > next.time()).toList();
      var valueTimes = later.stream().filter(old -> old.value() != null).map(Entry::time).toList();
      return later.stream().anyMatch(
          old -> old.value() == null && (old.time() + history < highest || valueTimes.contains(old.time())));
    }

    void add(Entry next) {
      entries.add(next);
      highest = Math.max(highest, next.time());
    }
  }

  /** Streams has no window that starts before 0, so all times stay well above it. */
  private static final long START = 100, EARLIEST = 40;
  private static final String LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

  final String kind;
  /** A window gives updates in place of final results, and a join is a left join. */
  final boolean isVariant;
  /** The size and the hop of a window, the gap of a session, or how far a join looks before and after. */
  long first, second;
  /** For a join with a table, this is the history. */
  final long grace;
  /** Each letter is a stage: m is map, f is filter, and x is flat_map. */
  String behind = "";
  /** The stream comes first, and then what it is joined with. */
  final List<Input> inputs = new ArrayList<>();

  private final Random random;
  private final List<Long> times = new ArrayList<>(List.of(START));

  Case(String kind, int number, Random random) {
    this.kind = kind;
    this.random = random;
    isVariant = number % 2 == 1;
    grace = random.nextInt(3) == 0 ? 0 : 1 + random.nextInt(12);
    chooseBounds(number / 2);
    // A filter would make it impossible to tell which updates delete a session.
    if (!(kind.equals("session") && isVariant))
      while (behind.length() < 3 && random.nextInt(3) == 0)
        behind += "mfx".charAt(random.nextInt(3));
    var isStreamFirst = random.nextBoolean();
    inputs.add(new Input(isStreamFirst ? "p" : "q"));
    if (kind.endsWith("join"))
      inputs.add(new Input(isStreamFirst ? "q" : "p"));
    addEntries();
  }

  boolean hasTable() { return kind.equals("table_join"); }

  private boolean isLeftStreamJoin() { return kind.equals("stream_join") && isVariant; }

  private void chooseBounds(int number) {
    switch (kind) {
      case "tumbling" -> first = second = 1 + random.nextInt(12);
      case "hopping" -> {
        second = 2 + random.nextInt(6);
        first = second + 1 + random.nextInt(2 * (int)second);
      }
      case "session" -> first = 1 + random.nextInt(6);
      case "stream_join" -> {
        first = number % 4 == 0 ? 0 : random.nextInt(9);
        second = number % 4 == 1 ? 0 : random.nextInt(9);
      }
      default -> {
      }
    }
  }

  private void addEntries() {
    var keys = 1 + random.nextInt(3);
    var count = 8 + random.nextInt(inputs.size() == 1 ? 11 : 17);
    for (var index = 0; index < count; ++index) {
      var input = inputs.get(random.nextInt(inputs.size()));
      var isTable = hasTable() && input == inputs.get(1);
      // Streams drops a stream's null values before a join.
      var isNull = (isTable || inputs.size() == 1) && random.nextInt(6) == 0;
      var time = nearBound();
      while (time < earliestFor(input, isTable))
        time = random.nextBoolean() ? nearBound() : earliestFor(input, isTable) + random.nextInt(2);
      times.add(time);
      var next =
          new Entry(List.of("a", "b", "c").get(random.nextInt(keys)), time, isNull ? null : "" + LETTERS.charAt(index));
      if (!isTable || !input.undoesDelete(next, grace))
        input.add(next);
    }
    // An end near a bound shows when a result leaves, and a far one shows all results.
    var highest = inputs.stream().mapToLong(input -> input.highest).max().orElseThrow();
    // In a left join, Streams may hold an unmatched record past its time, which only a far end makes up for.
    var end = random.nextBoolean() || isLeftStreamJoin() ? highest + 100 : Math.max(highest + 1, nearBound());
    for (var input : inputs)
      input.add(new Entry("z", end, "Z"));
  }

  /** Only windows of a fixed size judge late records as Weir does. A table's update applies however late it is. */
  private long earliestFor(Input input, boolean isTable) {
    if (isTable || kind.equals("tumbling") || kind.equals("hopping"))
      return EARLIEST;
    // Streams calls a left record unmatched at once if its window has ended, though the grace may still bring a match.
    var isLeft = isLeftStreamJoin() && input == inputs.get(0);
    return Math.max(EARLIEST, input.highest - (isLeft ? Math.min(grace, second) : grace));
  }

  /** A time at which something changes for a recent record, or 1 ms to either side of it. */
  private long nearBound() {
    var time = times.get(Math.max(0, times.size() - 1 - random.nextInt(4)));
    var start = second == 0 ? time : time - time % second;
    long[] bounds = switch (kind) {
      case "tumbling", "hopping" ->
        new long[] {time, time, start, start + second, start + first, start + first + grace, time - grace};
      case "session" ->
        new long[] {time, time - first, time + first, time + 2 * first, time + first + grace, time - grace};
      case "stream_join" ->
        new long[] {time,          time - first,         time + first,          time - second,
                    time + second, time + first + grace, time + second + grace, time - grace};
      default -> new long[] {time, time, time + 2, time + grace, time - grace};
    };
    return bounds[random.nextInt(bounds.length)] + random.nextInt(3) - 1;
  }

  @Override
  public String toString() {
    var variant = inputs.size() == 1 ? (isVariant ? "updates" : "final") : (isVariant ? "left" : "inner");
    var text = new StringBuilder(
        ("case " + kind + " " + variant + " " + first + " " + second + " " + grace + " " + behind).strip());
    for (var input : inputs)
      text.append("\nin " + input.topic + " ")
          .append(input.entries.stream().map(Entry::toString).collect(Collectors.joining(" ")));
    return text + "\n";
  }
}
