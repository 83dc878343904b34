// SPDX-License-Identifier: Apache-2.0

#include <weir/config/plugins.hpp>

extern "C" int weir_plugin_interface() {
  return weir::plugin_interface + 1;
}
