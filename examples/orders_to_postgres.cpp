// SPDX-License-Identifier: Apache-2.0

// Stores JSON orders, such as {"id":7,"customer":"ann","cents":450}, in PostgreSQL. A batch's rows and its offset go
// into one transaction, so each order is stored once, whatever crashes. A bad order becomes a dead letter.
#include "program.hpp"

#include <weir/protocol/json_codec.hpp>

#include <libpq-fe.h>

namespace shop {

struct order {
  std::int64_t id = 0;
  std::string customer;
  std::int64_t cents = 0;

  /// What this refuses is malformed. It must refuse all that the database would, or that order would block the others.
  friend void from_json(const nlohmann::json& given, order& out) {
    const auto whole_number = [&given](const char* name) {
      const auto& value = given.at(name);
      if (!value.is_number_unsigned() || value.get<std::int64_t>() < 0)
        throw std::invalid_argument{std::string{name} + " is not a whole number from 0"};
      return value.get<std::int64_t>();
    };
    out = {whole_number("id"), given.at("customer").get<std::string>(), whole_number("cents")};
    if (out.customer.find('\0') != std::string::npos)
      throw std::invalid_argument{"the customer holds a NUL"};
  }

  friend void to_json(nlohmann::json& out, const order& given) {
    out = {{"id", given.id}, {"customer", given.customer}, {"cents", given.cents}};
  }
};

} // namespace shop

template <>
struct weir::codec<shop::order> : weir::json_codec<shop::order> {};

namespace shop {
using orders = weir::batch<std::string, order>;
} // namespace shop

CAF_BEGIN_TYPE_ID_BLOCK(shop, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(shop, (shop::orders))
CAF_END_TYPE_ID_BLOCK(shop)

namespace {

/// Every call blocks, and a failure throws.
class database {
public:
  explicit database(const std::string& url) {
    const std::array<const char*, 5> names{"connect_timeout", "tcp_user_timeout", "client_encoding", "dbname", nullptr};
    const std::array<const char*, 5> values{"5", "10000", "UTF8", url.c_str(), nullptr};
    // libpq's message about a bad URL would quote the password.
    if (!std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>{PQconninfoParse(url.c_str(), nullptr),
                                                                      PQconninfoFree})
      throw std::runtime_error{"--database is not a postgresql:// URL"};
    connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK)
      throw std::runtime_error{PQerrorMessage(connection_.get())};
  }

  /// Gives the first value of the result, if it has one.
  std::string run(const char* statement, const std::vector<std::string>& arguments = {}) {
    std::vector<const char*> texts(arguments.size());
    std::ranges::transform(arguments, texts.begin(), [](const std::string& next) { return next.c_str(); });
    const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexecParams(connection_.get(), statement,
                                                                            static_cast<int>(texts.size()), nullptr,
                                                                            texts.data(), nullptr, nullptr, 0),
                                                               PQclear};
    if (PQresultStatus(result.get()) != PGRES_COMMAND_OK && PQresultStatus(result.get()) != PGRES_TUPLES_OK)
      throw std::runtime_error{PQerrorMessage(connection_.get())};
    return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
  }

private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

void create_tables(database db) {
  db.run("SET client_min_messages = warning");
  db.run("SELECT pg_advisory_lock(hashtext('order_offsets'))"); // Several processes may start at once.
  db.run("CREATE TABLE IF NOT EXISTS orders (id bigint NOT NULL, customer text NOT NULL, cents bigint NOT NULL)");
  db.run("CREATE TABLE IF NOT EXISTS order_offsets (source text PRIMARY KEY, next bigint NOT NULL)");
}

/// Reading goes on from Kafka's commit, which may be behind the database: it also waits for the dead letters. The
/// stored offset says what to pass over, and the lock on its row keeps a former owner of the partition out.
void store(database& db, const shop::orders& batch) {
  const auto source = to_string(batch.source());
  db.run("BEGIN");
  auto next = std::stoll(
      db.run("INSERT INTO order_offsets VALUES ($1, 0) ON CONFLICT (source) DO UPDATE SET source = $1 RETURNING next",
             {source}));
  for (const auto& record : batch) {
    if (!record.value) {
      batch.answer(record.offset, weir::verdict::reject("it is a tombstone"));
    } else if (record.offset.value >= next) {
      db.run("INSERT INTO orders VALUES ($1, $2, $3)",
             {std::to_string(record.value->id), record.value->customer, std::to_string(record.value->cents)});
      next = record.offset.value + 1;
    }
  }
  db.run("UPDATE order_offsets SET next = $2 WHERE source = $1", {source, std::to_string(next)});
  db.run("COMMIT");
}

/// An outage uses up no attempt. It also hides the batches that follow, so none can move the offset past this one.
caf::behavior order_writer(const std::string& url) {
  return {[url, db = std::make_shared<std::optional<database>>()](const shop::orders& batch) {
    try {
      if (!batch.is_stale())
        store(*db ? **db : db->emplace(url), batch);
    } catch (const std::runtime_error& problem) {
      db->reset();
      batch.retry_from(weir::offset{0}, problem.what());
    }
  }};
}

} // namespace

int main(int argc, char** argv) try {
  example::program app{"Stores JSON orders in PostgreSQL, each once."};
  std::string url;
  app.add_kafka_flags(app.flags);
  app.flags.add_option("--database", url, "A postgresql:// URL.")->required();
  app.flags.add_option("--dead-letters", app.options.dead_letter_topic, "The topic for bad orders.")->required();
  weir::register_block<caf::id_block::shop>(app.config);

  return app.run(argc, argv, [&](caf::actor_system& system) {
    create_tables(database{url});
    return weir::spawn_consumer<std::string, shop::order>(system, app.options).and_then([&](const auto& consumer) {
      // Detached, it has a thread of its own, and its blocking calls hold up no other actor.
      consumer.deliver_to(system.spawn<caf::detached>(order_writer, url));
      return app.wait_for(consumer);
    });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
