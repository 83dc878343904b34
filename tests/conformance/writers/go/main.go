// SPDX-License-Identifier: Apache-2.0

// Writes with franz-go. ../../writer.hpp describes the commands.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func bytes(field string) []byte {
	if field == "-" {
		return nil
	}
	decoded, err := hex.AppendDecode([]byte{}, []byte(field[1:]))
	check(err)
	return decoded
}

func open(name, codec string, transactional bool) *kgo.Client {
	options := []kgo.Opt{
		kgo.SeedBrokers(os.Args[1]),
		kgo.ProducerBatchCompression(codecs[codec]),
		kgo.ProducerBatchMaxBytes(16_000_000),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ManualFlushing(),
	}
	if transactional {
		options = append(options, kgo.TransactionalID(name))
	}
	client, err := kgo.NewClient(options...)
	check(err)
	return client
}

func write(client *kgo.Client, topic string, records []string) {
	for _, text := range records {
		fields := strings.Split(text, ",")
		millis, err := strconv.ParseInt(fields[0], 10, 64)
		check(err)
		next := &kgo.Record{Topic: topic, Timestamp: time.UnixMilli(millis), Key: bytes(fields[1]), Value: bytes(fields[2])}
		for rest := fields[3:]; len(rest) > 0; rest = rest[2:] {
			next.Headers = append(next.Headers, kgo.RecordHeader{Key: string(bytes(rest[0])), Value: bytes(rest[1])})
		}
		client.Produce(context.Background(), next, func(_ *kgo.Record, err error) { check(err) })
	}
	check(client.Flush(context.Background()))
}

func main() {
	producers := map[string]*kgo.Client{}
	commands := bufio.NewScanner(os.Stdin)
	commands.Buffer(nil, 1<<26)
	for commands.Scan() {
		words := strings.Fields(commands.Text())
		switch client := producers[words[1]]; words[0] {
		case "open":
			producers[words[1]] = open(words[1], words[2], words[3] != "plain")
		case "write":
			write(client, words[2], words[3:])
		case "begin":
			check(client.BeginTransaction())
		case "commit", "abort":
			check(client.EndTransaction(context.Background(), words[0] == "commit"))
		default:
			log.Fatal("unknown command ", words[0])
		}
		fmt.Println("done")
	}
	check(commands.Err())
}
