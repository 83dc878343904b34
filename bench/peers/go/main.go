// SPDX-License-Identifier: Apache-2.0

// franz-go at its default settings, as a reader of the kind that bench/reader.hpp describes.
//
//	franz-go BROKERS TOPIC PARTITIONS RECORDS_IN_EACH CA_FILE
//
// It commits nothing: franz-go does so only for partitions that a group has assigned.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func connection(brokers, caFile string) []kgo.Opt {
	options := []kgo.Opt{kgo.SeedBrokers(brokers)}
	if caFile == "" {
		return options
	}
	pem, err := os.ReadFile(caFile)
	check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	return append(options, kgo.DialTLSConfig(&tls.Config{RootCAs: roots}))
}

// weight is a key's or value's part in the checksum that bench/tally.hpp defines.
func weight(field []byte) int64 {
	return int64(len(field)) + int64(field[0]) + int64(field[len(field)-1])
}

// readShare returns the checksum of the partitions that a client has.
func readShare(client *kgo.Client, open int, last int64, begin func()) (sum int64) {
	for open > 0 {
		fetches := client.PollFetches(context.Background())
		check(fetches.Err())
		fetches.EachRecord(func(next *kgo.Record) {
			sum += (next.Offset + int64(next.Partition) + 1) * (weight(next.Key) + weight(next.Value))
			if next.Offset == 0 {
				begin()
			}
			if next.Offset == last {
				open--
			}
		})
	}
	return sum
}

func main() {
	partitions, err := strconv.Atoi(os.Args[3])
	check(err)
	records, err := strconv.ParseInt(os.Args[4], 10, 64)
	check(err)
	for {
		var consumers int
		if _, err := fmt.Scan(&consumers); err != nil {
			return
		}
		begin := sync.OnceFunc(func() { fmt.Println("first") })
		sums := make(chan int64)
		clients := make([]*kgo.Client, consumers)
		for index := range clients {
			share := map[int32]kgo.Offset{}
			for partition := index; partition < partitions; partition += consumers {
				share[int32(partition)] = kgo.NewOffset().AtStart()
			}
			assignment := kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{os.Args[2]: share})
			clients[index], err = kgo.NewClient(append(connection(os.Args[1], os.Args[5]), assignment)...)
			check(err)
			go func() { sums <- readShare(clients[index], len(share), records-1, begin) }()
		}
		var checksum int64
		for range clients {
			checksum += <-sums
		}
		fmt.Println("last", checksum)
		for _, client := range clients {
			client.Close()
		}
		fmt.Println("closed")
	}
}
