// SPDX-License-Identifier: Apache-2.0

import java.io.Serializable;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.util.Collector;

/** What the Nexmark queries need, and Flink's DataStream API does not have. */
final class FlinkFunctions {
  static final class Count implements AggregateFunction<Long, Long, Long> {
    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Long next, Long count) {
      return count + 1;
    }

    @Override
    public Long getResult(Long count) {
      return count;
    }

    @Override
    public Long merge(Long first, Long second) {
      return first + second;
    }
  }

  interface Joiner<One, Many> extends Serializable {
    Tuple2<byte[], byte[]> join(One one, Many next);
  }

  /** An inner join without a time limit, which keeps both sides. The first side has one record for each key. */
  static final class Join<One, Many> extends KeyedCoProcessFunction<Long, One, Many, Tuple2<byte[], byte[]>> {
    private final TypeInformation<One> oneType;
    private final TypeInformation<Many> manyType;
    private final Joiner<One, Many> joiner;
    private transient ValueState<One> one;
    private transient ListState<Many> many;

    Join(TypeInformation<One> oneType, TypeInformation<Many> manyType, Joiner<One, Many> joiner) {
      this.oneType = oneType;
      this.manyType = manyType;
      this.joiner = joiner;
    }

    @Override
    public void open(OpenContext context) {
      one = getRuntimeContext().getState(new ValueStateDescriptor<>("one", oneType));
      many = getRuntimeContext().getListState(new ListStateDescriptor<>("many", manyType));
    }

    @Override
    public void processElement1(One next, Context context, Collector<Tuple2<byte[], byte[]>> out) throws Exception {
      one.update(next);
      for (var earlier : many.get())
        out.collect(joiner.join(next, earlier));
    }

    @Override
    public void processElement2(Many next, Context context, Collector<Tuple2<byte[], byte[]>> out) throws Exception {
      many.add(next);
      var match = one.value();
      if (match != null)
        out.collect(joiner.join(match, next));
    }
  }
}
