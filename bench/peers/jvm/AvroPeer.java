// SPDX-License-Identifier: Apache-2.0

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.ToIntFunction;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;

/**
 * Decodes one consumer's values with Avro's generic reader, and gives the weight that bench/avro_order.hpp defines. It
 * is set up for speed: the fast reader is on, the decoder and the record are reused, and no string or logical type is
 * converted.
 */
final class AvroPeer implements ToIntFunction<byte[]> {
  private static final int PREFIX = 5;

  private int schemaId = -1;
  private Schema schema;
  private GenericDatumReader<GenericRecord> reader;
  private BinaryDecoder decoder;
  private GenericRecord order;

  @Override
  public int applyAsInt(byte[] value) {
    try {
      if (value[0] != 0)
        throw new IOException("the magic byte is wrong");
      if (ByteBuffer.wrap(value).getInt(1) != schemaId)
        fetchSchema(ByteBuffer.wrap(value).getInt(1));
      decoder = DecoderFactory.get().binaryDecoder(value, PREFIX, value.length - PREFIX, decoder);
      order = reader.read(order, decoder);
      return weightOfOrder();
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
  }

  private void fetchSchema(int id) throws IOException {
    try (var body = URI.create(System.getenv("SCHEMA_REGISTRY_URL") + "/schemas/ids/" + id).toURL().openStream()) {
      schema = new Schema.Parser().parse(new ObjectMapper().readTree(body).get("schema").asText());
    }
    reader = new GenericDatumReader<>(schema, schema, new GenericData().setFastReaderEnabled(true));
    schemaId = id;
  }

  private int weightOfOrder() {
    var address = (GenericRecord)order.get(8);
    long sum = (Long)order.get(0) + (Long)order.get(1) + weight(order.get(2)) + weight(order.get(3)) +
               schema.getFields().get(4).schema().getEnumOrdinal(order.get(4).toString()) +
               unscaled((ByteBuffer)order.get(5)) + ((Boolean)order.get(6) ? 1 : 0) + (long)((Double)order.get(7) * 8) +
               weight(address.get(0)) + weight(address.get(1)) + (Integer)address.get(2) + weight(order.get(10));
    for (var item : (List<?>)order.get(9)) {
      var line = (GenericRecord)item;
      sum += weight(line.get(0)) + (Integer)line.get(1) + (Long)line.get(2);
    }
    return (int)(sum & 0xfff);
  }

  private static long unscaled(ByteBuffer bytes) {
    long number = bytes.get(bytes.position());
    for (int i = bytes.position() + 1; i < bytes.limit(); i++)
      number = number << 8 | bytes.get(i) & 0xff;
    return number;
  }

  private static int weight(Object field) {
    if (field == null)
      return 0;
    var text = (Utf8)field;
    return text.getByteLength() + text.getBytes()[0] + text.getBytes()[text.getByteLength() - 1];
  }
}
