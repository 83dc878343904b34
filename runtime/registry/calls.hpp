// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/connection.hpp>
#include <weir/runtime/registry/known_schema.hpp>

/// The calls of Confluent's API. They block, and load a schema with all that it refers to.
namespace weir::detail::registry {

/// Puts `schema.registry.context` in front of a subject that names no context.
std::string qualified(const options& settings, const std::string& subject);

/// `subject` selects the context in which a number counts. It may be empty.
or_call_error<shared_schema> get_schema(connection& via, const schema_id& id, const std::string& subject);

or_call_error<shared_schema> get_latest(connection& via, const std::string& subject);

/// Registers a schema, and each of its references under that reference's name. Without `auto.register.schemas`, it
/// only looks them up.
or_call_error<shared_schema> register_schema(connection& via, const std::string& subject, const schema& own);

} // namespace weir::detail::registry
